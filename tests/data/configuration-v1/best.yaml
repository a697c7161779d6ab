chain: best

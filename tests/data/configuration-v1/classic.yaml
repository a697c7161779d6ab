chain: classic

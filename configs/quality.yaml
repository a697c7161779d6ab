# The cleanest picture without delay, for a GPU or for replays.
chain:
  - temporal: {motion: overlapped, effort: 3}
  - dct: {luma: 0.95 sigma, luma_levels: 3, effort: 4}
  - edge: {gain: 0.05, threshold: 120 sigma, limit: 2}

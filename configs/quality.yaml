# The cleanest picture without delay, for a GPU or for replays.
chain:
  - temporal: {luma: 0.95 sigma, motion: overlapped, effort: 3}
  - dct: {luma_levels: 3, effort: 4}
  - edge: {gain: 0.05, threshold: 120 sigma, limit: 2}

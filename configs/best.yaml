# The cleanest picture, one frame late.
chain:
  - temporal: {luma: 0.95 sigma, motion: overlapped, effort: 3, delay: 1}
  - dct: {luma: 0.92 sigma, luma_levels: 3, effort: 4}
  - edge: {gain: 0.05, threshold: 120 sigma, limit: 2}

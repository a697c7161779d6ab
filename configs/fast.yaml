# For small boards and CPUs. It does not follow motion, so it is at its best on a fixed camera.
chain:
  - temporal: {luma: 1.04 sigma, motion: none, effort: 1}
  - dct: {effort: 1, luma_levels: 1, chroma_levels: 1}
  - edge: {gain: 0.05, threshold: 120 sigma, limit: 2}

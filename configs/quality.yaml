# For a GPU, or for clips. The strengths suit noise of about 8 code values RMS.
chain:
  - nlmeans: {luma: 7, chroma: 4, patch: 2, search: 5, floor: 2}
  - wavelet: {luma: 0, chroma: 2}
  - edge: {gain: 0.15, threshold: 150, limit: 6}

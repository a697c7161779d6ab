# For a GPU, or for clips. The strengths suit noise of about 8 code values RMS.
chain:
  - nlmeans: {luma: 9, chroma: 7, patch: 1, search: 5, floor: 1}
  - wavelet: {luma: 0, chroma: 0.7}
  - edge: {gain: 0.1, threshold: 200, limit: 2}

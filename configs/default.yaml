# A balance of picture and speed. The strengths suit noise of about 8 code values RMS.
chain:
  - wavelet: {luma: 0, chroma: 6}
  - nlmeans: {luma: 8, chroma: 0, patch: 1, search: 3, floor: 1.5}
  - edge: {gain: 0.15, threshold: 150, limit: 6}

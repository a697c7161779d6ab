# A balance of picture and speed. The strengths suit noise of about 8 code values RMS.
chain:
  - nlmeans: {luma: 9.5, chroma: 8, patch: 1, search: 3, floor: 1.3}
  - edge: {gain: 0.1, threshold: 200, limit: 2}

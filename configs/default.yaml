# A balance of picture and speed, for any light.
chain:
  - temporal:
  - dct:
  - edge: {gain: 0.05, threshold: 120 sigma, limit: 2}

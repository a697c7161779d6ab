# A balance of picture and speed, for any light.
chain:
  - temporal:
  - dct:
  - edge: {gain: 0.1, threshold: 120 sigma, limit: 3}

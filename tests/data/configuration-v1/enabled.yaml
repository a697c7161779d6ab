chain:
  - dct: {enabled: false, luma: 6}
  - edge: {enabled: true}

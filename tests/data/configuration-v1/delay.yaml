chain:
  - temporal: {delay: 1}

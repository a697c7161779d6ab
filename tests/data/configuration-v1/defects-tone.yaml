chain:
  - defects: {threshold: 20, noise: 1.5 sigma, rows: 0, columns: 8}
  - tone: {gain: 3, gamma: 1.2, auto: true, deflicker: false}

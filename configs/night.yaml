# A fixed camera in the dark: it mends the sensor's defects, averages long, and brightens the result.
chain:
  - defects:
  - temporal: {frames: 64, motion: none, effort: 1}
  - dct:
  - tone: {gain: 4, auto: true, deflicker: true}
  - edge: {gain: 0.05, threshold: 120 sigma, limit: 2}

chain:
  - geometry: {crop: [320, 180, 1280, 720], rotate: 180, flip: none, size: 960x540}
  - geometry: {id: right, rotate: 90, flip: horizontal}
  - geometry: {id: left, rotate: 270, flip: vertical}
  - geometry: {id: same, crop: none, rotate: 0, size: none}
sinks:
  - {type: file, path: small.y4m, size: 640x360, fps: 5}

source:
  type: libcamera
  mode: 1640x1232:10

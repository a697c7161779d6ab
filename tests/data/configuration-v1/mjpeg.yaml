source:
  type: v4l2
  device: /dev/video0
  format: mjpeg

source:
  type: libcamera
  mode: 1640x1232:10
chain:
  - dct: {enabled: false, luma: 6}
sinks:
  - {type: file, path: a.y4m, timing: queued}
  - {type: file, path: b.y4m, timing: real_time}
  - {type: file, path: c.y4m, timing: newest}

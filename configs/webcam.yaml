# yaml-language-server: $schema=ungrain.schema.json
# A USB webcam, recorded in files of five minutes. The oldest are deleted at 4 GiB.
source: {type: v4l2, device: /dev/video0, size: 1280x720, fps: 30}
chain: fast
sinks:
  - {type: video, path: /var/lib/ungrain/webcam.mp4, segment_time: 5 min, max_size: 4G}

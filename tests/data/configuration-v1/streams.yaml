sinks:
  - type: video
    path: door.mp4
    segment_time: 5 min
    segment_size: 1G
    max_size: 20G
    codec: h265
    encoder: x265
    quality: 28
    keyframe_interval: 500 ms
    size: 640x360
    fps: 5
  - {type: video, path: door.mkv, codec: h264, encoder: v4l2, bitrate: 4M}
  - type: rtsp
    listen: "0.0.0.0:554"
    path: /door
    user: nvr
    password_file: door.secret
    auth: password
    codec: h264
    encoder: rockchip
    bitrate: 800 kbit/s
    keyframe_interval: 1
  - {type: rtsp, listen: "[::]:8555", auth: none, encoder: va, quality: 30, size: 320x180, fps: 10}
  - {type: rtsp, encoder: x264}
  - {type: rtsp, path: /b, encoder: openh264}
  - {type: gstreamer, pipeline: "v4l2sink device=/dev/video9", size: 1280x720, fps: 15}

# yaml-language-server: $schema=ungrain.schema.json
# A night camera for a recorder such as Frigate. docs/recipes.md has the steps.
source: {type: libcamera, size: 1920x1080, fps: 15}
chain: night
sinks:
  - {type: rtsp, listen: "0.0.0.0:8554", path: /door, user: nvr, password_file: /etc/ungrain/door.secret}
  - type: rtsp
    listen: "0.0.0.0:8554"
    path: /door-small
    user: nvr
    password_file: /etc/ungrain/door.secret
    size: 640x360
    fps: 5

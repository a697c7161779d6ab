# yaml-language-server: $schema=ungrain.schema.json
# The first camera on the first display.
source: {type: libcamera, size: 1280x720}
chain: default
sinks:
  - type: drm
    # connector: HDMI-A-1
    # rotation: 90

# yaml-language-server: $schema=ungrain.schema.json
#
# Every key is optional, and those set here have their defaults: the first camera, cleaned, on the
# first display. `ungrain check --reference` describes every key, and `ungrain probe` lists the devices.
# After an edit, `ungrain check FILE` validates it, and `systemctl reload ungrain` applies a new
# chain, noise or controls. Other keys need `systemctl restart ungrain`.

device: auto # or gpu, cpu, or part of a name that `ungrain probe` lists
route: auto # or khronos, arm, host_pointer or copy, to force one on cameras and displays

source:
  type: libcamera # or v4l2, file (with path and loop), or pattern, which needs no camera
  # size: 1920x1080 # the camera's own otherwise
  # fps: 30
  # mode: 1640x1232 # the sensor's mode, and so the field of view
  # camera: imx708 # part of its id or model; the first colour camera otherwise
  # controls: {ExposureTime: 20000, AnalogueGain: 8} # by libcamera's own names

# What `sigma` means in a strength such as `luma: 1.2 sigma`. auto measures the noise in the frames;
# a number is the sigma of white noise, and a path names a profile by analogue gain.
noise: auto

# The stages in order, or a preset: fast, default, quality, best, night or classic. Try values on a clip:
#   ungrain replay night.y4m -c FILE --set dct.luma="1.4 sigma" --side-by-side -o - | ffplay -
chain:
  # Averages frames along motion. Lower `tolerance` if moving things leave a trail.
  - temporal:
      tolerance: 1
      motion: blocks # `none` is quicker, and enough for a fixed camera
  # Takes out the grain that is left. A strength in sigma follows the noise; a plain number is in code values.
  - dct:
      luma: 1 sigma
      chroma: 1 sigma
  # Sharpens clear edges a little. `gain: 0` turns it off.
  - edge: {gain: 0.05, threshold: 120 sigma, limit: 2}

sinks:
  - type: drm # the first connected display
    # connector: HDMI-A-1
    # mode: 1920x1080@60
    # rotation: 90
  # - type: file # uncompressed, so it fills a disk quickly
  #   path: /var/lib/ungrain/out.y4m
  #   segment_time: 1 min # then out-1.y4m, out-2.y4m and so on
  #   max_size: 20G # deletes the oldest of them
  #   size: 640x360 # the chain's otherwise
  #   fps: 5
  # - {type: video, path: /var/lib/ungrain/door.mp4, segment_time: 5 min, max_size: 20G}
  # - {type: rtsp, path: /door}    # needs /usr/share/ungrain/network.conf

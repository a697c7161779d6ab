# yaml-language-server: $schema=ungrain.schema.json
#
# Every key is optional. `ungrain check FILE` validates a file and shows the defaults,
# and `ungrain check --reference` describes every key.

device: auto # or gpu, cpu, or part of a name that `ungrain probe` lists

source:
  type: libcamera # or file (with path and loop), or pattern, which needs no camera
  size: 1920x1080
  fps: 30
  # camera: imx708 # part of its id or model; the first camera otherwise
  # controls: {ExposureTime: 20000, AnalogueGain: 8} # by libcamera's own names

# What `sigma` means in a strength such as `luma: 1.2 sigma`. auto measures the noise in the frames;
# a number is the sigma of white noise, and a path names a profile by analogue gain.
noise: auto

# The stages in order, or a preset: fast, default or quality. Try values on a recording:
#   ungrain replay night.y4m -c FILE --set nlmeans.luma=12 --side-by-side -o - | ffplay -
chain:
  # Takes out grain. Start with strengths a little over the noise's RMS, in code values.
  - nlmeans:
      luma: 9.5
      chroma: 8
      patch: 1
      search: 3 # the time grows with its square
      floor: 1.3
  # Takes out coarse blotches of colour. A strength of 0 leaves a plane alone, at no cost.
  # - wavelet: {luma: 0, chroma: 2}
  # Sharpens what stands out from the noise that is left.
  - edge: {gain: 0.1, threshold: 200, limit: 2}
  # A value may follow the camera's gain, as in gain: {by_gain: {1: 0.4, 16: 0.1}}

sinks:
  - type: drm # the first connected display
    # connector: HDMI-A-1
    # mode: 1920x1080@60
    # rotation: 90
  # - type: file # uncompressed: 1080p at 30 frames a second is 93 MB/s
  #   path: /var/lib/ungrain/out.y4m

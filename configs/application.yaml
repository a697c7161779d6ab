# yaml-language-server: $schema=ungrain.schema.json
# For the library and the GStreamer element, which need no source or sinks. It leaves out sharpening,
# which helps neither an encoder nor a detector.
device: auto
chain:
  - temporal
  - dct

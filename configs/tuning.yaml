# yaml-language-server: $schema=ungrain.schema.json
# A start for tuning by eye: the default chain, with the values that are most worth changing.
chain:
  - temporal:
      tolerance: 1 # lower it if moving things leave a trail
      frames: 24 # raise it if a still scene could be cleaner
  - dct:
      luma: 1 sigma # raise it against grain, lower it against a waxy look
      chroma: 1 sigma # raise it against blotches of colour
  - edge: {gain: 0.05, threshold: 120 sigma, limit: 2}

# Light enough for an emulated CPU, and with no stage that has a history: each output frame must depend
# on one input frame alone, whichever frames the live run drops.
chain:
  - wavelet: {luma: 3, chroma: 8}
  - nlmeans: {luma: 8, chroma: 0, patch: 1, search: 1}
  - edge: {gain: 0.2, threshold: 60}

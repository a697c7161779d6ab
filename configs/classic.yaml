# No history: each frame is cleaned by itself, so nothing can trail. Slower and less clean than `default`.
chain:
  - nlmeans: {luma: 1.1 sigma, chroma: 1.5 sigma, patch: 1, search: 4, floor: 1}
  - bilateral: {luma: 0.8 sigma, chroma: 1.7 sigma}
  - wavelet: {luma: 0.5 sigma, chroma: 0.7 sigma}
  - edge: {gain: 0.05, threshold: 120 sigma, limit: 2}

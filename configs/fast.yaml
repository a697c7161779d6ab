# For small boards and CPUs. The strengths suit noise of about 8 code values RMS.
chain:
  - wavelet: {luma: 0, chroma: 6, levels: 3}
  - bilateral: {luma: 16, chroma: 0, radius: 2, sigma_space: 1.5}
  - edge: {gain: 0.15, threshold: 150, limit: 6}

# For small boards and CPUs. The strengths suit noise of about 8 code values RMS.
chain:
  - wavelet: {luma: 0, chroma: 4, levels: 3}
  - bilateral: {luma: 20, chroma: 0, radius: 1, sigma_space: 1.2}
  - edge: {gain: 0.1, threshold: 200, limit: 2}

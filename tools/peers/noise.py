"""Seeded noise for clean clips: white, or like a camera's."""

from __future__ import annotations

import zlib

import numpy as np

from clips import Clip, Floats, Pixels

GAUSSIAN_SIGMAS = {"g5": 5.0, "g10": 10.0, "g20": 20.0}

# The camera model. Variances are in linear light, where white is 1. Blurs are
# Gaussian sigmas in samples of the plane. Gains are relative to luma noise.
SHOT_VARIANCE = 2.5e-3
READ_VARIANCE = 1.5e-4
GAMMA = 2.2
TOE = 0.02
GRAIN_BLUR = 0.7
BLOTCH_BLUR = 3.0
CHROMA_GRAIN_GAIN = 0.5
CHROMA_BLOTCH_GAIN = 0.4


def unit_noise(rng: np.random.RandomState, shape: tuple[int, ...], blur: float = 0.0) -> Floats:
    """Gaussian noise of variance 1, blurred within each frame."""
    noise = rng.standard_normal(shape).astype(np.float32)
    if blur:
        radius = int(np.ceil(3 * blur))
        offsets = np.arange(-radius, radius + 1)
        taps = np.exp(-0.5 * (offsets / blur) ** 2).astype(np.float32)
        taps /= np.linalg.norm(taps)
        for axis in (1, 2):
            shifted = (tap * np.roll(noise, offset, axis) for tap, offset in zip(taps, offsets))
            noise = sum(shifted, np.zeros_like(noise))
    return noise


def camera_sigma(luma: Pixels) -> Floats:
    """Poisson-Gaussian sensor noise carried through a gamma curve, in code values."""
    light = np.clip((np.arange(256) - 16) / 219, 0, 1) ** GAMMA
    slope = 219 / GAMMA * (light + TOE) ** (1 / GAMMA - 1)
    table: Floats = (slope * np.sqrt(SHOT_VARIANCE * light + READ_VARIANCE)).astype(np.float32)
    return table[luma]


def add_noise(clean: Clip, level: str, name: str) -> Clip:
    """`level` is "camera" or one of GAUSSIAN_SIGMAS. It and `name` make the seed."""
    # RandomState, unlike Generator, keeps its stream across numpy releases.
    rng = np.random.RandomState(zlib.crc32(f"{name}/{level}".encode()))
    if level in GAUSSIAN_SIGMAS:
        noise = [GAUSSIAN_SIGMAS[level] * unit_noise(rng, p.shape) for p in clean.planes]
    else:
        sigma = camera_sigma(clean.planes[0])
        noise = [sigma * unit_noise(rng, sigma.shape, GRAIN_BLUR)]
        for plane in clean.planes[1:]:
            grain = CHROMA_GRAIN_GAIN * unit_noise(rng, plane.shape, GRAIN_BLUR)
            blotches = CHROMA_BLOTCH_GAIN * unit_noise(rng, plane.shape, BLOTCH_BLUR)
            noise.append(sigma[:, ::2, ::2] * (grain + blotches))
    planes = (np.rint(p + n).clip(0, 255).astype(np.uint8) for p, n in zip(clean.planes, noise))
    return Clip(clean.header, tuple(planes))

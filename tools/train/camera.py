"""What a camera and its encoder do to a scene."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from blocks import band_energies
from draw import blur, chance, log_uniform, normalised, smooth_field, uniform
from scenes import Scene


class Footage(NamedTuple):
    clean: Tensor
    noisy: Tensor
    sigma: Tensor  # for each cell of 4x4 samples
    bands: Tensor  # (clip, 8), as in a PlaneNoise
    grain: Tensor  # the noise at a sigma of 1


def grain_like(clean: Tensor, shaped: Tensor) -> Tensor:
    """Noise as demosaicing, sharpening and a camera's own filters shape it. The rest is white."""
    count, chroma = len(clean), clean.shape[2] == 2
    each = (count, 1, 1, 1, 1)
    grain = normalised(blur(torch.randn_like(clean), shaped * (0.3 + 1.1 * torch.rand(*each) ** 1.5)))
    sharpening = shaped * uniform(-1, 0.7, *each).clamp(min=0)
    grain = normalised(grain - sharpening * blur(grain, uniform(1, 2, count)))
    blotches = normalised(blur(torch.randn_like(clean), uniform(1, 4 if chroma else 2.5, count), 8))
    blotches = blotches * uniform(*(-0.5, 1.5) if chroma else (-0.8, 0.7), *each).clamp(min=0)
    grain = normalised(grain + shaped * blotches)
    # A camera's own denoiser removes small grain and leaves the large.
    tails = shaped * uniform(-0.6, 0.3, *each).clamp(min=0)
    # It also spares the grain near detail, and some colours are noisier than others.
    detail = blur((clean - blur(clean, torch.full((count,), 2.0))).abs(), torch.full((count,), 2.0))
    spared = torch.tanh(detail / 4) * uniform(0.2, 1.2, *each)
    size = clean.shape[-1]
    patches = smooth_field(count, 1, 2 + size // 24, size)[:, None] * uniform(0, 0.3, *each)
    uneven = torch.exp((spared + patches) * shaped * chance(0.45, *each))
    return normalised(grain * (grain.abs() + 0.1) ** tails * uneven)


def quantised(x: Tensor, step: Tensor, rounding: float, least: int) -> Tensor:
    """Through an 8x8 DCT and a quantiser. A block that keeps fewer than `least` coefficients is skipped."""
    at = torch.arange(8)
    basis = F.normalize(torch.cos(math.pi * (at + 0.5) * at[:, None] / 8), dim=1)
    blocks = x.unflatten(-1, (-1, 8)).unflatten(-3, (-1, 8)).transpose(-2, -3)
    steps = basis @ blocks @ basis.T / step
    levels = steps.sign() * (steps.abs() + rounding).floor()
    levels = levels * (levels.abs().sum((-1, -2), keepdim=True) >= least)
    return (basis.T @ (levels * step) @ basis).transpose(-2, -3).reshape(x.shape)


def compressed(noisy: Tensor, level: Tensor) -> Tensor:
    """Half of the clips as JPEG, and the others with each frame coded against the last."""
    half = len(noisy) // 2
    each = (half, 1, 1, 1, 1, 1)
    order = torch.arange(8) + torch.arange(8)[:, None]
    table = level[:half, ..., None] * uniform(0.3, 2.2, *each) * (1 + uniform(0.1, 0.6, *each) * order)
    intra = quantised(noisy[:half] - 128, table[:, None].clamp(min=1), 0.5, 0) + 128

    step = (level[half:, ..., None] * uniform(1, 4, *each)).clamp(min=1)
    frames = [quantised(noisy[half:, 0] - 128, step * uniform(0.4, 0.9, *each), 1 / 3, 0) + 128]
    for frame in noisy[half:, 1:].unbind(1):
        frames.append(frames[-1] + quantised(frame - frames[-1], step * uniform(0.7, 1.6, *each), 1 / 6, 2))
    return torch.cat([intra, torch.stack(frames, 1)]).round().clamp(0, 255)


def overlay(count: int, size: int) -> Tensor:
    """Where a mask, a caption or black bars hide the picture."""
    each = (count, 1, 1, 1, 1)
    x = (torch.arange(size) + 0.5) / size
    y = x[:, None]
    box = (((x - torch.rand(*each)).abs() < uniform(0.1, 0.4, *each))
           & ((y - torch.rand(*each)).abs() < uniform(0.1, 0.4, *each)))
    bars = (y - 0.5).abs() > uniform(0.27, 0.45, *each)
    kind = torch.rand(*each)
    return (box & (kind < 0.15)) | (bars & (kind > 0.9))


def film(scene: Scene, quiet: float, coded: int) -> Footage:
    """The share `quiet` of the clips has hardly any noise, and the first `coded` are compressed."""
    clean = scene.clean
    count, frames, planes, size = clean.shape[:4]
    each = (count, 1, 1, 1, 1)
    shaped = torch.maximum(chance(0.45, *each), (torch.arange(count) < coded).view(each).float())
    grain = grain_like(clean, shaped)
    level = log_uniform(2.2, 28, *each) * (1 - shaped * (0.7 if planes == 2 else 0.55))
    level = torch.lerp(level, 0.01 + 2.2 * torch.rand(*each) ** 2, chance(quiet, *each))
    brightness = scene.luma / 255 - 0.5
    curve = uniform(-1.5, 1.3, *each) * brightness + uniform(-4, 2, *each) * brightness ** 2
    x = torch.linspace(-1, 1, size)
    corners = torch.log(1 + (x * x + x[:, None] ** 2) * uniform(0, 0.9, *each)) - 0.25
    shading = corners * chance(0.15, *each)
    shading = shading + smooth_field(count, 1, 2, size)[:, None] * 0.25 * chance(0.15, *each)
    sigma = level * scene.gain * torch.exp(curve * chance(0.8, *each) * shaped.clamp(min=0.3) + shading)
    noisy = (clean + sigma * grain).round().clamp(0, 255)
    noisy = torch.cat([compressed(noisy[:coded], level[:coded]), noisy[coded:]])

    # The truth is what has become of the noise. Off the 8x8 grid, the steps between coded blocks count too.
    energies = band_energies(((noisy - clean) / sigma)[..., 2:-6, 2:-6]).mean((1, 2, 3, 4)) + 1e-3
    overall = (2 * energies[:, 0] + 3 * energies[:, 1] + 4 * energies[:, 2] + 6 * energies[:, 3]) / 15
    sigma = F.avg_pool2d(sigma[:, :, 0], 4)[:, :, None] * overall.sqrt().view(each)

    hidden = overlay(count, size)
    paint = torch.lerp(clean.mean((1, 3, 4), keepdim=True), uniform(16, 235, *each), chance(0.6, *each))
    paint = torch.lerp(clean[:, :1], paint, chance(0.8, *each)).round()
    hiss = torch.randn_like(clean) * uniform(-0.2, 0.15, *each).clamp(min=0) * level.clamp(max=10)
    noisy = torch.where(hidden, (paint + hiss).round().clamp(0, 255), noisy)
    bands = (energies / overall[:, None]).sqrt()
    return Footage(torch.where(hidden, paint, clean), noisy, sigma.clamp(min=0.2), bands, grain * ~hidden)

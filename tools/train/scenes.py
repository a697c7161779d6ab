"""Clean clips: two layers of pictures that move, in light that changes."""

from __future__ import annotations

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from draw import blur, chance, log_uniform, normalised, smooth_field, uniform


class Scene(NamedTuple):
    """Clips are (clip, frame, plane, row, column), with one plane for luma and two for chroma."""

    clean: Tensor
    luma: Tensor  # at the size of `clean`
    flow: Tensor  # x and y of the way to where each sample was a frame before
    still: Tensor  # 1 for a fixed camera
    gain: Tensor  # the camera's, for each frame


def layer(bank: Tensor, moves: Tensor, frames: int, size: int, zoom: float) -> tuple[Tensor, Tensor, Tensor]:
    """Random pictures in motion, the points that they were read at, and their flow."""
    count, side = len(moves), bank.shape[-1]
    each = (count, 1, 1, 1, 1)
    at = torch.arange(size) - size / 2
    grid = torch.stack(torch.meshgrid(at, at, indexing="xy"))
    t = torch.arange(frames + 1).view(-1, 1, 1, 1) - frames / 2
    shake = torch.randn(count, frames + 1, 2, 1, 1).cumsum(1)
    shift = log_uniform(0.12, 5, *each) / zoom * (torch.randn(count, 1, 2, 1, 1) * t + 0.25 * shake)
    turn = torch.randn(count, 1, 2, 1, 1) * grid + torch.randn(count, 1, 2, 1, 1) * grid.flip(0)
    sway = smooth_field(count, 2, 2 + size // 32, size)[:, None] * torch.rand(*each) ** 4
    where = grid + moves * (shift + (turn * 0.003 + sway) * t)

    scale = uniform(1.2, 2.4 * zoom ** 0.5, *each)
    centre = uniform(0.2 * side, 0.8 * side, count, 1, 2, 1, 1)
    points = ((where[:, 1:] * scale + centre) / side * 2 - 1).permute(0, 1, 3, 4, 2).flatten(1, 2)
    chosen = bank[torch.randint(len(bank), (count,))]
    seen = F.grid_sample(chosen, points, "bicubic", "reflection", align_corners=False)
    return seen.unflatten(2, (frames, size)).transpose(1, 2), points, where[:, 1:] - where[:, :-1]


def from_some_frame(probability: float, count: int, frames: int) -> Tensor:
    """In this share of the clips, 1 from a random frame on."""
    later = torch.arange(frames).view(-1, 1, 1, 1) > uniform(0, frames - 1, count, 1, 1, 1, 1)
    return later * chance(probability, count, 1, 1, 1, 1)


def scene(bank: Tensor, chroma: bool, count: int, frames: int, size: int) -> Scene:
    each = (count, 1, 1, 1, 1)
    bank, zoom = (bank, 2) if chroma else (bank[:, :1], 1)
    still = chance(0.45, *each)
    back, _, back_flow = layer(bank, 1 - still, frames, size, zoom)
    front, points, front_flow = layer(bank, torch.ones(*each), frames, size, zoom)
    shapes = torch.lerp(smooth_field(count, 1, 10, 48), torch.randn(count, 1, 48, 48),
                        0.6 * torch.rand(count, 1, 1, 1))
    outline = F.grid_sample(shapes, points, "bicubic", "reflection", align_corners=False)
    cover = ((outline.view(count, frames, 1, size, size) - uniform(0, 1.6, *each)) * 30).clamp(0, 1)
    clean, flow = torch.lerp(back, front, cover), torch.where(cover > 0.5, front_flow, back_flow)
    clean = torch.lerp(clean, clean.roll(1, 0), from_some_frame(0.05, count, frames))

    t = torch.arange(frames).view(-1, 1, 1, 1) - frames / 2
    flicker = torch.randn(count, frames, 1, 1, 1) * torch.rand(*each) ** 4 * 0.015
    fade = torch.randn(*each) * 0.012 * chance(0.18, *each) * t
    night = log_uniform(0.12, 1, *each) ** chance(0.2, *each)
    gain = log_uniform(0.5, 2, *each) ** from_some_frame(0.06, count, frames)
    light = (1 + flicker + fade) * night * gain ** chance(0.7, *each)
    luma, colour = 16 + (clean[:, :, :1] - 16) * light, 128 + (clean[:, :, 1:] - 128) * light
    clean = colour if chroma else luma
    # Fog and blank walls, and in colour a black and white camera.
    clean = torch.lerp(clean, clean.mean((3, 4), keepdim=True), chance(0.025, *each))

    # Real pictures never repeat exactly: detail shimmers by aliasing, lighting and compression.
    one = torch.ones(count)
    detail = blur((clean - blur(clean, one)).abs(), one)
    shimmer = normalised(blur(torch.randn_like(clean), uniform(0.3, 1.2, count)))
    amount = (uniform(-0.5, 1, *each) - 0.4 * still).clamp(min=0) ** 1.5 * (1.2 / zoom + 0.35 * detail)
    return Scene((clean + shimmer * amount).clamp(0, 255).round(), luma.clamp(0, 255), flow, still, gain)

"""Pictures made from nothing: textured dead leaves (Lee, Mumford and Huang 2001)."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from draw import blur, chance, log_uniform, normalised, smooth_field, uniform


def pink(count: int, size: int) -> Tensor:
    """Noise with a power-law spectrum, stretched along a random direction."""
    fy, fx = torch.fft.fftfreq(size)[:, None], torch.fft.rfftfreq(size)[None]
    angle, stretch = uniform(0, math.pi, count, 1, 1), torch.exp(torch.rand(count, 1, 1) ** 3 * 2.5)
    u, v = fx * angle.cos() + fy * angle.sin(), fy * angle.cos() - fx * angle.sin()
    gain = (u * u + (v * stretch) ** 2 + 1e-4) ** (-uniform(0.5, 1.9, count, 1, 1) / 2)
    return normalised(torch.fft.irfft2(torch.fft.rfft2(torch.randn(count, size, size)) * gain))


def leaves(count: int, size: int) -> Tensor:
    """Y around 0.5, and U and V around 0. Each layer is a grid with a leaf in each cell."""
    each = (count, 1, 1)
    bend = torch.stack([smooth_field(count, 2, size // c, size) * c for c in (8, 32, 128)]).sum(0)
    bend = bend * uniform(0, 0.12, *each, 1) * chance(0.6, *each, 1)
    x, y = torch.arange(size) + bend[:, 0], torch.arange(size)[:, None] + bend[:, 1]
    textures = torch.stack([pink(count, size) for _ in range(4)], 1)
    textures[:, 3] = torch.tanh(textures[:, 3] * 4)
    busy = smooth_field(count, 1, 7, size)[:, 0] + uniform(-1.3, 1.2, *each)
    base = smooth_field(count, 3, 6, size) * 0.15
    aligned, tilt = chance(0.45, *each), torch.randn(*each) * 0.12
    picture, depth = base.clone(), torch.zeros_like(busy)

    for cell in [c for c in (512, 256, 128, 64, 32, 16, 8) for _ in range(4)]:
        across = size // cell + 2
        u, v = (x + uniform(0, cell, *each)) / cell, (y + uniform(0, cell, *each)) / cell
        index = (v.floor().long() % across * across + u.floor().long() % across).flatten(1)
        r = [t.gather(1, index).view(count, size, size) for t in torch.rand(18, count, across * across)]
        u, v = u % 1 - 0.35 - 0.3 * r[0], v % 1 - 0.35 - 0.3 * r[1]
        angle = aligned * (tilt + (r[2] > 0.5) * math.pi / 2) + (1 - aligned) * r[2] * math.pi
        a, b = u * angle.cos() + v * angle.sin(), v * angle.cos() - u * angle.sin()
        length, aspect = 0.2 + 0.25 * r[3], torch.exp(-3.5 * r[4] ** 2.5)
        p, q = (a / length).abs(), (b / (length * aspect)).abs()
        reach = torch.where(r[5] < 0.3 + 0.5 * aligned, torch.maximum(p, q), torch.hypot(p, q))
        inside = (reach < 1) & ((r[6] > 0.12) | (reach > 0.75))
        z = r[7] + 0.09 * math.log2(512 / cell)
        shown = inside & (z > depth) & ((cell >= 128) | (busy > 0.35 * math.log2(128 / cell) - 1 + r[8]))

        grain = textures.gather(1, (r[10] * 4).long().clamp(max=3)[:, None])[:, 0] * 0.11 * r[11] ** 3
        pace = cell * 2 * math.pi / (5 + 40 * r[12] ** 2)
        wave = torch.sin(b * pace) + (r[13] > 0.5) * torch.sin(a * pace)
        stripes = torch.tanh(wave * 2) * (r[14] < 0.14) * r[14] * 1.3
        detail = (a * (r[13] - 0.5) + b * (r[12] - 0.5)) * 0.5 + grain + stripes
        contrast = 0.04 + 0.5 * r[9] ** 2
        tints = [(2 * t - 1) ** 3 * (2 * contrast + detail) for t in r[16:]]
        value = base + torch.stack([contrast * (2 * r[15] - 1) + detail, *tints], 1)
        picture, depth = torch.where(shown[:, None], value, picture), torch.where(shown, z, depth)
    return picture + textures[:, :3] * torch.rand(*each, 1) ** 3 * 0.04


def pictures(count: int, size: int) -> Tensor:
    """Leaves through a lens, as (count, 3, size, size) in code values."""
    each = (count, 1, 1, 1)
    specks = chance(0.0015, count, 1, size, size) * torch.randn(count, 3, size, size) * chance(0.3, *each)
    picture = leaves(count, size) + blur(specks, uniform(0.5, 1.5, count)) * 1.5
    sharp, soft = blur(picture, uniform(0.55, 1.5, count)), blur(picture, uniform(1.2, 4, count), 10)
    picture = torch.lerp(sharp, soft, torch.sigmoid(smooth_field(count, 1, 5, size) * 3 - 3))
    # Grass, gravel and cloth: faint texture that is as fine as noise, on some surfaces.
    surfaces = smooth_field(count, 1, 6, size) + 4 * sharp[:, :1] + uniform(-1.8, 1.8, *each)
    patches = torch.sigmoid(4 * surfaces)
    weave = normalised(blur(torch.randn_like(picture), uniform(0.55, 1.6, count)))
    picture = picture + patches * weave * log_uniform(0.008, 0.08, *each)
    halos = picture - blur(picture, uniform(1.5, 3, count), 8)
    picture = picture + halos * uniform(-1, 0.8, *each).clamp(min=0)
    # Night skies, and distant lamps.
    points = chance(0.0012, count, 1, size, size) * log_uniform(0.15, 2.5, count, 1, size, size)
    stars = blur(points * (1 + 0.3 * torch.randn_like(picture)), uniform(0.8, 1.7, count))
    picture = torch.lerp(picture, picture * uniform(0, 0.15, *each) + stars, chance(0.1, *each))
    luma = (picture[:, :1] * uniform(0.5, 1.7, *each) + uniform(0.3, 0.6, *each)).clamp(0, 1)
    chroma = (picture[:, 1:] * uniform(0.08, 0.55, *each)).clamp(-0.5, 0.5)
    return torch.cat([16 + 219 * luma, 128 + 224 * chroma], 1)

"""What kernels/meter.cl computes, in a form that has gradients.

Levels are the base-2 logarithms of sigmas. Blocks are (clip, frame, row, column, channel).
"""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor

from blocks import band_energies, quick_log2
from network import Network

FEATURES = 26
CONTEXT = 10
WIDTH = 16
BLOCKS = (2, 3)


def features_of(noisy: Tensor) -> tuple[Tensor, Tensor]:
    """For each block, what the networks see, and its own level."""
    def levels(x: Tensor) -> Tensor:
        return quick_log2(band_energies(x).mean(2) + 0.04) / 2

    own, change = levels(noisy - 128), levels((noisy[:, 1:] - noisy[:, :-1]) / 2 ** 0.5)
    slow = [change[:, 0]]
    for now in change[:, 1:].unbind(1):
        slow.append(torch.lerp(slow[-1], now, 0.3))
    level = own[..., :4].mean(-1, keepdim=True)
    later = torch.cat([change - level[:, 1:], torch.stack(slow, 1) - level[:, 1:],
                       torch.ones_like(level[:, 1:])], -1)
    later = torch.cat([torch.zeros_like(later[:, :1]), later], 1)
    return torch.cat([own - level, later, level / 2 - 1], -1), level


def weight_of(x: Tensor) -> Tensor:
    return torch.exp2(10 * x / (2 + x.abs()))


def weighted_mean(x: Tensor, weight: Tensor) -> Tensor:
    return (x * weight).sum(BLOCKS, keepdim=True) / weight.sum(BLOCKS, keepdim=True)


def curve_of(level: Tensor, weight: Tensor, bins: Tensor) -> Tensor:
    """The level by brightness. A bin without weight follows its neighbours."""
    at = torch.arange(8)
    reach = torch.exp2(-3.0 * (at - at[:, None]).abs())
    weights = bins * weight
    return ((weights * level).sum(BLOCKS, keepdim=True) @ reach) / (weights.sum(BLOCKS, keepdim=True) @ reach)


def nearby(x: Tensor, radius: int) -> Tensor:
    """Sums under a pyramid."""
    taps = 1 - torch.arange(-radius, radius + 1).abs() / (radius + 1)
    flat = x.reshape(-1, 1, *x.shape[2:4])
    return F.conv2d(flat, (taps * taps[:, None])[None, None], padding=radius).view(x.shape)


class Meter:
    """The first network judges each block alone, and the second beside the others."""

    def __init__(self) -> None:
        self.first = Network(FEATURES, WIDTH, 2, WIDTH, shortcut=True)
        self.second = Network(FEATURES + CONTEXT, WIDTH, 2, WIDTH, shortcut=True)

    def __call__(self, features: Tensor, own: Tensor, brightness: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The level at each block, the same by its brightness alone, and the levels of the bands."""
        bins = (1 - ((brightness - 16).clamp(0, 224) / 32 - torch.arange(8)).abs()).clamp(min=0)
        out = self.first(features)
        level, weight = own + out[..., :1], weight_of(out[..., 1:2])
        trusted = weighted_mean(torch.cat([level, out[..., 2:5]], -1), weight)
        plain = torch.cat([level, out[..., 5:8]], -1).mean(BLOCKS, keepdim=True)
        frame = torch.cat([trusted[..., :1] - plain[..., :1], trusted[..., 1:], plain[..., 1:]], -1)
        peers = torch.cat([trusted[..., :1].expand_as(level),
                           (curve_of(level, weight, bins) * bins).sum(-1, keepdim=True),
                           nearby(weight * level, 1) / nearby(weight, 1)], -1)

        out = self.second(torch.cat([features, level - peers, frame.expand(*level.shape[:4], -1)], -1))
        level, weight, local = level + out[..., :1], weight_of(out[..., 1:2]), weight_of(out[..., 2:3] - 0.5)
        usual = (curve_of(level, weight, bins) * bins).sum(-1, keepdim=True)
        sums: list[Tensor] = []
        for now in torch.cat([local * (level - usual), local], -1).unbind(1):
            sums.append(now + 0.75 * sums[-1] if sums else now)
        excess, evidence = (nearby(s, 2) for s in torch.stack(sums, 1).split(1, -1))
        return usual + (excess / (evidence + 1)).clamp(-1.5, 1.5), usual, weighted_mean(out[..., 8:], weight)

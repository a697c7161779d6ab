"""Random numbers and filters, which the generators of scenes share."""

from __future__ import annotations

import math

import torch
import torch.nn.functional as F
from torch import Tensor


def uniform(low: float, high: float, *shape: int) -> Tensor:
    return low + (high - low) * torch.rand(*shape)


def log_uniform(low: float, high: float, *shape: int) -> Tensor:
    return uniform(math.log(low), math.log(high), *shape).exp()


def chance(probability: float, *shape: int) -> Tensor:
    """1 with this probability, and otherwise 0."""
    return (torch.rand(*shape) < probability).float()


def smooth_field(count: int, channels: int, knots: int, size: int) -> Tensor:
    return F.interpolate(torch.randn(count, channels, knots, knots), size=size, mode="bicubic")


def blur(x: Tensor, sigma: Tensor, radius: int = 4) -> Tensor:
    """A Gaussian blur of the last two dimensions, with a sigma for each index of the first."""
    taps = torch.exp(-0.5 * (torch.arange(-radius, radius + 1) / sigma.view(-1, 1).clamp(min=0.05)) ** 2)
    taps = taps / taps.sum(1, keepdim=True)
    y = F.pad(x.flatten(1, -3).transpose(0, 1), (radius,) * 4, mode="reflect")
    y = F.conv2d(F.conv2d(y, taps[:, None, None, :], groups=len(x)), taps[:, None, :, None], groups=len(x))
    return y.transpose(0, 1).reshape(x.shape)


def normalised(x: Tensor) -> Tensor:
    """With a variance of 1 for each index of the first dimension."""
    return x / x.flatten(1).std(1).view(-1, *[1] * (x.dim() - 1))

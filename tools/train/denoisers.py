"""What kernels/temporal.cl and kernels/dct.cl compute, in a form that has gradients.

Signals are (clip, plane, row, column), and what belongs to a corner is (clip, row, column, channel).
"""

from __future__ import annotations

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

import blocks
from blocks import GROUPS, ORDERS, SHIFTS, four_sums, members, quick_log2
from network import Network

# The kernels' fixed point: the unit of a coefficient's size, and where sums and slopes saturate.
UNIT = 20
MOST_SUM = 8191
MOST_MEAN = 2047
SHARE_ONE = 32
MEMORIES = 2
UNKNOWN_SPEED = 0.75  # where motion is not searched


class Design(NamedTuple):
    """As in kernels/judge.cl."""

    grids: int
    width: int
    middle: int
    thorough: bool  # It also sees the block on the corner, and the texture of the picture.
    paired: bool  # It judges every other row of corners.

    def judged(self, corners: Tensor) -> Tensor:
        """Gives each corner the values of the one whose rule it takes."""
        rows = torch.arange(corners.shape[1])
        return corners[:, (rows + rows % 2).clamp(max=len(rows) - 1)] if self.paired else corners


DESIGNS = {"small": Design(2, 6, 0, False, True), "medium": Design(4, 8, 1, True, True),
           "large": Design(8, 24, 2, True, False)}


def band_levels(bands: Tensor, level: int) -> Tensor:
    """The noise by the sum of a coefficient's indices, as band_of() in kernels/strength.cl."""
    low, then = bands[:, 4], bands[:, 5]
    lowest = low * (low / then).clamp(1, 1.5)
    if level == 0:
        mean = ((2 * lowest ** 2 + 3 * low ** 2 + 2 * then ** 2) / 7).sqrt()
        return torch.cat([mean[:, None], bands[:, :4]], 1)
    if level == 1:
        return torch.cat([lowest[:, None], bands[:, 4:]], 1)
    return torch.stack([lowest, lowest, low, (low + then) / 2, then], 1)


def at_corners(cells: Tensor) -> Tensor:
    """A corner takes the value of the cell to its lower right."""
    return F.pad(cells, (0, 1, 0, 1), mode="replicate").permute(0, 2, 3, 1)


def at_cells(corners: Tensor) -> Tensor:
    return corners[:, :-1, :-1].permute(0, 3, 1, 2)


class Lapped:
    """The blocks of one signal, with noise of `sigma` at each corner."""

    def __init__(self, design: Design, signal: Tensor, sigma: Tensor, levels: Tensor) -> None:
        least = torch.maximum(levels[:, 1:], levels[:, 1:2] / 4).amin(1, keepdim=True)
        self.levels = torch.maximum(levels, least)
        self.whiten = (UNIT * least / self.levels @ members(ORDERS).T).view(-1, 1, 1, 1, 16)
        self.design, self.planes, self.sigma = design, signal.shape[1], design.judged(sigma)
        self.unit = UNIT * least.view(-1, 1, 1, 1) * self.sigma
        cells = blocks.mirrored_cells(signal)
        self.aligned = cells @ blocks.transform() * self.whiten
        self.blocks = blocks.blocks_of(cells, design.grids)
        self.sizes = self.blocks.abs() * self.whiten[..., None, :]

    def sums(self, sizes: Tensor) -> Tensor:
        return (sizes.sum(1) @ members(GROUPS)).clamp(max=MOST_SUM)

    def feature(self, sums: Tensor, cells: int) -> Tensor:
        return quick_log2(sums / (members(GROUPS).sum(0) * cells * self.planes) / self.unit + 0.25)

    def features(self, first_group: int) -> list[Tensor]:
        quads = four_sums(self.sums(self.aligned.abs()), 1)
        found = [self.feature(quads[:, 1:-1, 1:-1], 4), self.feature(four_sums(quads, 2), 16)]
        if self.design.thorough:
            found.append(self.feature(self.sums(self.sizes[..., 1, :]), 1))
        levels = self.levels.view(-1, 1, 1, 5)
        strength = quick_log2((self.sigma * levels[..., 2:3]).clamp(0.25, 48)) / 2 - 1
        tilts = quick_log2(torch.cat([levels[..., 1:2] / levels[..., 4:], levels[..., :1] / levels[..., 1:2]],
                                     -1))
        return [f[..., first_group:] for f in found] + [strength, tilts.expand(*strength.shape[:3], 2)]

    def drifts(self) -> list[Tensor]:
        """How far the signal's mean is from 0, near and far."""
        quads = four_sums(self.aligned[..., :1].clamp(-MOST_MEAN, MOST_MEAN), 1)
        means = (quads[:, :, 1:-1, 1:-1] / 2, four_sums(quads, 2) / 4)
        return [quick_log2(m.abs().mean(1) / self.unit + 1) - 1 for m in means]

    def texture(self, picture: Tensor) -> Tensor:
        cells = blocks.to_cells(F.pad(picture, (4,) * 4, mode="replicate"))
        sums = self.sums((cells @ blocks.transform() * self.whiten).abs())
        return self.feature(four_sums(sums, 1), 4)[..., 1:]

    def shares(self, origins: Tensor, slope: Tensor) -> Tensor:
        """The part of each coefficient that is noise."""
        slope = ((1 + slope).clamp(min=0) / 4 / self.unit).clamp(max=1 / SHARE_ONE)
        origins = (1 + origins) @ members(GROUPS).T
        return (origins[:, None, :, :, None] - slope[:, None, :, :, None] * self.sizes).clamp(0, 1)


def speed_of(motion: Tensor) -> Tensor:
    """For each cell: 0 at rest, and at most 1.5."""
    return quick_log2(1 + 4 * motion[..., ::4, ::4].abs().sum(-3, keepdim=True)).clamp(max=3) / 2


class State(NamedTuple):
    """`left` is the variance of the picture's noise over that of a new frame's, in each cell."""

    picture: Tensor
    left: Tensor
    memory: Tensor


class Temporal:
    """With `ahead`, it blends in the next frame and not the history."""

    def __init__(self, design: Design, ahead: bool = False) -> None:
        self.design, self.ahead = design, ahead
        inputs = (31 if design.thorough else 16) + 7 + MEMORIES
        self.network = Network(inputs, design.width, design.middle, 10 + MEMORIES)

    def __call__(self, frame: Tensor, other: Tensor, speed: Tensor, state: State, sigma: Tensor,
                 bands: Tensor, limit: Tensor) -> tuple[State, Tensor]:
        """`limit` is the most that `other` may weigh. Also returns how far the trust is off the shares."""
        left = self.design.judged(at_corners(state.left))
        lapped = Lapped(self.design, frame - other, at_corners(sigma) * (1 + left).sqrt(),
                        band_levels(bands, 0))
        features = lapped.features(0) + lapped.drifts() + [quick_log2(left) / 2 + 1, at_corners(state.memory)]
        if self.design.thorough:
            features.append(lapped.texture(frame if self.ahead else other))
        features.append(at_corners(speed))
        outputs = self.network(self.design.judged(torch.cat(features, -1)))
        origins, slope, trust, memory = outputs.split([8, 1, 1, MEMORIES], -1)

        cap = torch.minimum(2 * left / (1 + 2 * left) if self.ahead else 1 / (1 + left), limit)
        shares = lapped.shares(origins, slope)
        picture = frame - blocks.samples_of(shares * lapped.blocks * cap[:, None, :, :, None])
        doubt = (0.8 + trust - shares.detach().mean((1, 4, 5))[..., None]) ** 2
        trust = (0.8 + trust).clamp(0, 1)
        own, others = (1 - cap * trust) ** 2, (cap * trust) ** 2
        left = own * left + others if self.ahead else own + others * left
        memory = memory.clamp(-1, 1) * (limit > 0)
        return State(picture.clamp(0, 255), at_cells(left), at_cells(memory)), doubt.mean()


class Dct:
    def __init__(self, design: Design) -> None:
        self.design = design
        inputs = (21 if design.thorough else 14) + 3
        self.fine, self.coarse = (Network(inputs, design.width, design.middle, 8) for _ in range(2))

    def noise(self, picture: Tensor, sigma: Tensor, bands: Tensor, levels: Tensor, level: int = 0) -> Tensor:
        """`levels` says how many each clip uses."""
        step = 1 << level
        lapped = Lapped(self.design, picture - 128, at_corners(sigma)[:, ::step, ::step] / step,
                        band_levels(bands, level))
        features = self.design.judged(torch.cat(lapped.features(1), -1))
        origins, slope = (self.coarse if level else self.fine)(features).split(7, -1)
        found = lapped.shares(F.pad(origins, (1, 0), value=-1), slope) * lapped.blocks
        if level == 2:
            return blocks.samples_of(found)

        coarse = self.noise(F.avg_pool2d(picture, 2), sigma, bands, levels, level + 1) * (levels > level + 1)
        means = 4 * F.avg_pool2d(F.pad(coarse, (1, 2, 1, 2), mode="replicate"), 2, 1)
        means = torch.stack([means[..., int(y > -2)::2, int(x > -2)::2]
                             for x, y in SHIFTS[:self.design.grids]], -1)
        return blocks.samples_of(found + F.pad(means[..., None], (0, 15)))

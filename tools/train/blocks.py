"""The 4x4 transform, and the overlapping blocks of kernels/lapped.cl."""

from __future__ import annotations

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

# Of each block from its corner, as (x, y).
SHIFTS = ((0, 0), (-2, -2), (-3, -1), (-1, -3), (-2, 0), (0, -2), (-3, -3), (-1, -1))
ORDERS = tuple(min(k // 4 + k % 4, 4) for k in range(16))
GROUPS = (0, 1, 3, 3, 2, 5, 6, 6, 4, 6, 7, 7, 4, 6, 7, 7)
HALO = 8


@cache
def transform() -> Tensor:
    """The orthonormal form of H.264's, from 16 samples to 16 coefficients."""
    rows = F.normalize(torch.tensor([[1., 1, 1, 1], [2, 1, -1, -2], [1, -1, -1, 1], [1, -2, 2, -1]]), dim=1)
    return torch.kron(rows, rows).T.contiguous()


@cache
def members(classes: tuple[int, ...]) -> Tensor:
    """A matrix that sums 16 coefficients by class."""
    return F.one_hot(torch.tensor(classes)).float()


@cache
def analysis(grids: int) -> Tensor:
    """From the four cells around a corner to the coefficients of its blocks."""
    bank = torch.zeros(8, 8, grids, 16)
    for grid, (x, y) in enumerate(SHIFTS[:grids]):
        bank[4 + y:8 + y, 4 + x:8 + x, grid] = transform().view(4, 4, 16)
    return bank.view(2, 4, 2, 4, -1).transpose(1, 2).reshape(64, -1)


def quick_log2(x: Tensor) -> Tensor:
    """Straight between the powers of two, as a float's bits give it."""
    whole = x.detach().log2().floor()
    return whole + x * torch.exp2(-whole) - 1


def to_cells(x: Tensor) -> Tensor:
    """(..., rows, columns) to (..., rows / 4, columns / 4, 16)."""
    return x.unflatten(-1, (-1, 4)).unflatten(-3, (-1, 4)).transpose(-2, -3).flatten(-2)


def mirrored_cells(x: Tensor) -> Tensor:
    x = torch.cat([x[..., :HALO].flip(-1), x, x[..., -HALO:].flip(-1)], -1)
    return to_cells(torch.cat([x[..., :HALO, :].flip(-2), x, x[..., -HALO:, :].flip(-2)], -2))


def blocks_of(cells: Tensor, grids: int) -> Tensor:
    """Mirrored cells to (..., corner's row, corner's column, grid, coefficient)."""
    inner = cells[..., 1:-1, 1:-1, :]
    around = [inner[..., :-1, :-1, :], inner[..., :-1, 1:, :], inner[..., 1:, :-1, :], inner[..., 1:, 1:, :]]
    return (torch.cat(around, -1) @ analysis(grids)).unflatten(-1, (grids, 16))


def samples_of(blocks: Tensor) -> Tensor:
    """The mean over the grids of the blocks' inverse transforms."""
    grids = blocks.shape[-2]
    a, b, c, d = (blocks.flatten(-2) @ (analysis(grids).T / grids)).chunk(4, -1)
    cells = a[..., 1:, 1:, :] + b[..., 1:, :-1, :] + c[..., :-1, 1:, :] + d[..., :-1, :-1, :]
    return cells.unflatten(-1, (4, 4)).transpose(-2, -3).flatten(-2).flatten(-3, -2)


def four_sums(x: Tensor, gap: int) -> Tensor:
    """Of (..., rows, columns, channel), over squares of four places that are `gap` apart."""
    x = x[..., gap:, :, :] + x[..., :-gap, :, :]
    return x[..., gap:, :] + x[..., :-gap, :]


def band_energies(x: Tensor) -> Tensor:
    """The mean energy in the 8 bands of a PlaneNoise, for each block of 8x8 samples."""
    bands = F.normalize(members(ORDERS)[:, 1:], p=1, dim=0)
    fine = (to_cells(x) @ transform()) ** 2 @ bands
    halved = x.unflatten(-1, (-1, 2)).unflatten(-3, (-1, 2)).sum((-1, -3)) / 2
    return torch.cat([four_sums(fine, 1)[..., ::2, ::2, :] / 4,
                      (to_cells(halved) @ transform()) ** 2 @ bands], -1)

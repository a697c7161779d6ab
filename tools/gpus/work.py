"""What a launch costs on the Mali-G610: each block's instructions, times the warps that enter it.

1. PoCL runs the chain on five frames, and the buffers around each launch of the last are saved.
2. emulator.py runs the compiler's final intermediate form (NIR) on those buffers, for about 4096 work-items
   from all over the frame, and counts how often each warp of 16 enters each block.
3. The machine code has the same blocks. A warp pays for a block even with one active lane, so for both sides
   of a branch on which its lanes differ, and for every round of its slowest lane.

It assumes that lanes join again after each branch and loop. Work that only some frames do needs --frames.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np

import listings
from emulator import WARP, Emulator
from host import Launch

SAMPLED_ITEMS = 4096
MIN_SAMPLED_GROUPS = 32
ACCESS = re.compile(r"^\s*(?:\S+ = )?(?:LOAD|STORE|LD_|ATOM|AXCHG|ACMPXCHG)")


def sample(launch: Launch, effort: int) -> Any:
    """One group at random from each of equal runs of them, so that the whole frame takes part."""
    total = launch.groups[0] * launch.groups[1]
    wanted = effort * max(MIN_SAMPLED_GROUPS, SAMPLED_ITEMS // (launch.group[0] * launch.group[1]))
    edges = np.linspace(0, total, min(total, wanted) + 1).astype(int)
    return np.random.default_rng(1).integers(edges[:-1], edges[1:]), np.diff(edges)


def read_buffers(folder: Path, launch: Launch, when: str) -> dict[str, bytes]:
    return {
        word: (folder / f"{launch.number}-{word[1:].split(':')[0]}.{when}").read_bytes()
        for word in launch.arguments
        if word.startswith("b")
    }


def count(listing: str, launch: Launch, folder: Path, effort: int) -> dict[str, Any]:
    """Totals for the whole launch. All can be added to those of other launches."""
    groups, weights = sample(launch, effort)
    emulator = Emulator(listing, launch, groups, read_buffers(folder, launch, "before"))
    emulator.run()

    totals: dict[str, Any] = dict.fromkeys(("accesses", "private", "local", "busy", "stored", "equal"), 0.0)
    instructions = np.zeros(len(groups))
    for block, (lines, _) in listings.mali_blocks(listing).items():
        if block not in emulator.warps:
            continue
        by_group = emulator.warps[block].reshape(len(groups), -1).sum(1)
        warps = totals[f"warps {block}"] = float(by_group @ weights)
        lanes = totals[f"lanes {block}"] = warps * emulator.lanes[block] / float(by_group.sum())
        accesses = [line for line in lines if ACCESS.match(line)]
        instructions += by_group * len(lines)
        totals["busy"] += lanes / WARP * len(lines)
        totals["accesses"] += warps * len(accesses)
        totals["private"] += warps * sum(".tl" in line for line in accesses)
        totals["local"] += warps * sum(".wls" in line for line in accesses)
    totals["instructions"] = float(instructions @ weights)
    totals["variance"] = float(instructions.var() * (weights @ (weights - 1)))

    # The check on the emulation: what it has stored, against what PoCL stored there.
    memory = emulator.memory["global"]
    for word, after in read_buffers(folder, launch, "after").items():
        if word in emulator.addresses:
            span = slice(emulator.addresses[word], emulator.addresses[word] + len(after))
            equal = (memory.bytes[span] == np.frombuffer(after, np.uint8))[memory.stored[span]]
            totals["stored"] += len(equal)
            totals["equal"] += int(equal.sum())
    return totals

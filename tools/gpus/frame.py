"""The work of a frame on the Mali-G610, launch by launch."""

from __future__ import annotations

import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, Callable

import cache
import listings
from cache import Failure
from host import Host, Launch

Totals = dict[str, float]


def measure(host: Host, launches: list[Launch], listing_of: Callable[[Launch], str], key: str,
            effort: int) -> list[Totals]:
    """`key` stands for the listings and the clip."""
    code = cache.version("alu.py", "emulator.py", "listings.py", "nir.py", "work.py")

    def emulate() -> list[Totals]:
        import work  # NumPy takes a while to load.

        print("dev: running the chain on PoCL, and emulating the Mali-G610", file=sys.stderr, flush=True)
        with tempfile.TemporaryDirectory() as name:
            folder, results = Path(name), []
            for launch, planned in zip(host.save_buffers(folder, launches[0]), launches):
                if launch.shape != planned.shape:
                    raise Failure("the launches differ once the kernels really run")
                listing = listing_of(launch)
                # A launch that an edit has not reached has the same buffers as before.
                data = [work.read_buffers(folder, launch, when).values() for when in ("before", "after")]
                own = cache.digest(code, effort, listing, launch.line, *data[0], *data[1])
                results.append(cache.cached(own, lambda: work.count(listing, launch, folder, effort)))
            return results

    whole = cache.digest(code, effort, key, [(launch.program.key, launch.line) for launch in launches])
    return list(cache.cached(whole, emulate))


def add(parts: list[Totals], frames: int) -> Totals:
    """The mean for a frame."""
    total: Any = Counter()
    for part in parts:
        for name, value in part.items():
            total[name] += value / (frames**2 if name == "variance" else frames)
    return dict(total)


def profile(listing: str, totals: Totals) -> str:
    """The operations by their share of the instructions, and the machine's blocks with their counts."""
    operations: Any = Counter()
    text = ""
    for block, (lines, successors) in listings.mali_blocks(listing).items():
        warps = totals.get(f"warps {block}", 0)
        for line in lines:
            operations[line.split(" = ")[-1].split()[0].split(".")[0]] += warps
        text += f"\nblock{block} -> {successors}: {len(lines)} instructions, "
        if warps:
            text += (f"{warps:.0f} warps with {totals[f'lanes {block}'] / warps:.1f} lanes, "
                     f"{warps * len(lines) / totals['instructions']:.1%} of the kernel\n")
        else:
            text += "not entered\n"
        text += "".join(f"{line}\n" for line in lines)
    shares = (f"{n / totals['instructions']:6.1%} {name}\n" for name, n in operations.most_common() if n)
    return "".join(shares) + text

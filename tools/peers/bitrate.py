#!/usr/bin/env python3
"""Print how much each preset shrinks the H.264 of a simulated night.

    usage: bitrate.py CLEAN.y4m

The clip is dimmed, played back and forth, given camera noise, filtered, and encoded by x264 at CRF 23.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

from clips import Clip, read_y4m
from noise import GAMMA, add_noise

UNGRAIN = Path(__file__).resolve().parents[2] / "build/bin/ungrain"
LIGHT = 0.35
FRAMES = 90
HQDN3D = "hqdn3d=8.4:5.97:21:18.7"  # As tuned for this noise.


def night(clean: Clip) -> bytes:
    count = len(clean.planes[0])
    order = np.resize([*range(count), *range(count - 2, 0, -1)], FRAMES)
    planes = (np.rint(zero + (plane[order] - zero) * LIGHT ** (1 / GAMMA)).astype(np.uint8)
              for plane, zero in zip(clean.planes, (16.0, 128.0, 128.0)))
    return add_noise(Clip(clean.header, tuple(planes)), "camera", "night").to_y4m()


def pipe(data: bytes, *command: str | Path) -> bytes:
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def encoded_size(y4m: bytes, filters: str = "null") -> int:
    return len(pipe(y4m, "ffmpeg", "-v", "error", "-i", "-", "-vf", filters, "-c:v", "libx264",
                    "-preset", "veryfast", "-crf", "23", "-f", "h264", "-"))


def main(path: str) -> None:
    noisy = night(read_y4m(Path(path)))
    sizes = {"none": encoded_size(noisy), f"FFmpeg `{HQDN3D}`": encoded_size(noisy, HQDN3D)}
    for preset in "fast", "default", "quality", "best":
        sizes[f"`{preset}`"] = encoded_size(pipe(noisy, UNGRAIN, "replay", "-", "-c", preset, "-o", "-"))
    print("| filter | bytes | saved |\n|---|---|---|")
    for name, size in sizes.items():
        print(f"| {name} | {size:,} | {100 * (1 - size / sizes['none']):.0f} % |")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])

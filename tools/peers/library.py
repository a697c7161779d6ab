#!/usr/bin/env python3
"""Print how long the C example and the GStreamer element take, beside `ungrain replay`.

Each filters the same raw 1080p clip from one file to another, and they take turns in each round. Times are of
the whole process, with warm caches. Their outputs must be equal.
"""

import filecmp
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIB = ROOT / "build/lib"
ROUNDS = 11
FRAMES = {"default": 160, "best": 60}
COMMANDS = {
    "replay": "ungrain replay in.i420 --size 1920x1080 -c {0} -o replay.i420",
    "example": "./denoise {0} 1920 1080 <in.i420 >example.i420",
    "element": "gst-launch-1.0 -q filesrc location=in.i420 blocksize=3110400 ! "
               "rawvideoparse width=1920 height=1080 ! queue ! "
               "ungrain config={0} ! queue ! filesink location=element.i420",
}


def seconds(command: str) -> float:
    start = time.monotonic()
    subprocess.run(command, shell=True, check=True)
    return time.monotonic() - start


def main(folder: str) -> None:
    os.chdir(folder)
    os.environ.update(PATH=f"{ROOT}/build/bin:{os.environ['PATH']}", LD_LIBRARY_PATH=str(LIB),
                      GST_PLUGIN_PATH=str(LIB), GST_REGISTRY=f"{folder}/registry", XDG_STATE_HOME=folder)
    subprocess.run(["cc", "-O2", ROOT / "examples/denoise.c", "-o", "denoise", "-I", ROOT / "isp/include",
                    "-L", LIB, "-lungrain"], check=True)
    for preset, frames in FRAMES.items():
        seconds(f"ungrain pattern --size 1920x1080 --frames {frames} -o in.i420")
        times: dict[str, list[float]] = {name: [] for name in COMMANDS}
        for _ in range(ROUNDS + 1):  # The first fills the caches.
            for name, command in COMMANDS.items():
                Path(f"{name}.i420").unlink(missing_ok=True)
                times[name].append(seconds(command.format(preset)))
        for name, own in times.items():
            if not filecmp.cmp("replay.i420", f"{name}.i420", shallow=False):
                raise SystemExit(f"the {name} gave other bytes than the replay")
            ratio = statistics.median(a / b for a, b in zip(own[1:], times["replay"][1:]))
            print(f"{preset}, {name}: {1000 * statistics.median(own[1:]) / frames:.1f} ms a frame, "
                  f"{ratio:.2f} times the replay", flush=True)


if __name__ == "__main__":
    # In memory, so that the disk's write-back does not decide. The four clips take 2 GB.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        main(scratch)

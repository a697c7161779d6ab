#!/usr/bin/env python3
"""Print a Markdown table of ungrain's speed beside FFmpeg's and OpenCV's.

All work on the same moving, noisy 1080p frames, and take turns in each round.
Times are medians of the rounds, and a ratio is the median of each round's own.

A stage's time is that of `ungrain bench`. On a CPU, a preset's is that of a
whole `ungrain replay` from Y4M to Y4M, beside FFmpeg doing the same, start-up
left out. FFmpeg's filters in the rows of stages read the clip but write nothing,
and the time that FFmpeg takes with no filter is taken off.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import Optional

from ffmpeg import FILTERS
from opencv import OpenCv
from script import make_parser, markdown
from timing import RunError, bench, between_frames, run, whole_run

WIDTH, HEIGHT = 1920, 1080
FRAME_BYTES = len(b"FRAME\n") + WIDTH * HEIGHT * 3 // 2
BENCH_FRAMES = 6  # As many as `ungrain bench` reads.
REPLAY_FRAMES = 60
HQDN3D = FILTERS["hqdn3d"]["g10"]

NLMEANS_5 = "nlmeans: {luma: 8, chroma: 0, patch: 2, search: 5}"
NLMEANS_7 = "nlmeans: {luma: 8, chroma: 0, patch: 3, search: 7}"
BILATERAL = "bilateral: {luma: 12, chroma: 0, radius: 2}"
WAVELET = "wavelet: {luma: 6, chroma: 10}"
EDGE = "edge: {threshold: 60}"
GEOMETRY = "geometry: {size: 1280x720}"
SCALE = "scale=1280:720:flags=bicubic"
DEFECTS = "defects:"
TONE = "tone: {gain: 3, gamma: 1.2, auto: true, deflicker: true}"
EQ = "eq=contrast=1.5:gamma=1.2:saturation=1.5,deflicker"

Timer = Callable[[], Optional[float]]  # Milliseconds, or None for a peer that is not installed.


def time_cell(times: list[float]) -> str:
    return f"{float(f'{median(times):.3g}'):g} ms" if times else ""


@dataclass
class Row:
    name: str
    title: str
    target: str
    ours: Timer
    peer_title: str = ""
    peer: Timer = lambda: None
    rounds: list[tuple[float | None, float | None]] = field(default_factory=list)

    def cells(self) -> list[str]:
        ours, peer = ([ms for ms in side if ms is not None] for side in zip(*self.rounds))
        ratio = f"{median(b / a for a, b in zip(ours, peer)):.3g}" if peer else ""
        return [self.title, time_cell(ours), self.peer_title, time_cell(peer), ratio, self.target]


class Rig:
    """The clips and the programs. Each method that returns a time runs its program once."""

    def __init__(self, ungrain: str, folder: Path, gpu: bool) -> None:
        self.ungrain = ungrain
        self.folder = folder
        self.gpu = gpu
        self.device = f"--set=device={'gpu' if gpu else 'cpu'}"
        self.versions: dict[str, str] = {}

    @cached_property
    def clip(self) -> str:
        path = str(self.folder / "noisy.y4m")
        frames = BENCH_FRAMES if self.gpu else REPLAY_FRAMES
        run([self.ungrain, "pattern", f"--size={WIDTH}x{HEIGHT}", f"--frames={frames}", "-o", path])
        return path

    @cached_property
    def opencv(self) -> OpenCv | None:
        with open(self.clip, "rb") as clip:
            clip.readline()
            frames = [clip.read(FRAME_BYTES).removeprefix(b"FRAME\n") for _ in range(BENCH_FRAMES)]
        try:
            opencv = OpenCv([frame[: WIDTH * HEIGHT] for frame in frames], WIDTH, self.gpu)
        except (ImportError, RunError) as error:
            print(f"warning: leaving OpenCV out: {error}", file=sys.stderr)
            return None
        self.versions["opencv"] = opencv.name
        return opencv

    def chain(self, config: str, key: str = "ms_per_frame", size: str = "", threads: int = 0) -> float:
        """On the clip, or on the same scene at another size."""
        frames = [f"--size={size}" if size else f"--input={self.clip}"]
        if size and not self.gpu:
            frames.append("--frames=2")
        # PoCL renamed its variable in version 4.
        names = ("POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT") if threads else ()
        report = bench(self.ungrain, ["-c", config, self.device, *frames], dict.fromkeys(names, str(threads)))
        self.versions["schedule"] = f"schedule `{report['schedule']}`"
        return float(report[key])

    def stage(self, stage: str) -> float:
        config = self.folder / "stage.yaml"
        config.write_text(f"chain:\n  - {stage}\n")
        report = bench(self.ungrain, ["-c", str(config), self.device, f"--input={self.clip}"])
        self.versions["schedule"] = f"schedule `{report['schedule']}`"
        return float(next(each["time_ms"] for each in report["stages"] if stage.startswith(each["id"])))

    def replay(self, preset: str, frames: int = REPLAY_FRAMES) -> float:
        out = self.folder / "out.y4m"
        command = [self.ungrain, "replay", self.clip, "-c", preset, self.device, f"--frames={frames}"]
        return between_frames([*command, "-o", str(out)], out, FRAME_BYTES)

    def ffmpeg(self, graph: str) -> list[str]:
        if "ffmpeg" not in self.versions:
            self.versions["ffmpeg"] = f"FFmpeg {run(['ffmpeg', '-version']).split()[2]}"
        return ["ffmpeg", "-v", "error", "-nostdin", "-i", self.clip, "-vf", graph]

    def ffmpeg_replay(self, graph: str) -> float:
        out = self.folder / "out.y4m"
        return between_frames([*self.ffmpeg(graph), str(out)], out, FRAME_BYTES)

    def ffmpeg_filter(self, graph: str, frames: int) -> float:
        discard = ["-frames:v", str(frames), "-f", "null", "-"]
        with_filter, without = (whole_run([*self.ffmpeg(each), *discard]) for each in (graph, "null"))
        return (with_filter - without) / frames

    def first_frame(self, cache: Path) -> float:
        """From the start of a replay of one frame to its end, with the drivers' caches in `cache`."""
        env = dict.fromkeys(("XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"), str(cache))
        command = [self.ungrain, "replay", self.clip, self.device, "--frames=1", "-o", os.devnull]
        return whole_run(command, env)

    def hardware(self) -> str:
        devices = json.loads(run([self.ungrain, "probe", "--json"]))["devices"]
        device = next(each for each in devices if each["type"] == ("gpu" if self.gpu else "cpu"))
        parts = [
            f"{device['name']}, {device['compute_units']} compute units",
            f"{device['platform']} {device['driver']}",
            f"{platform.system()} on {platform.machine()}",
        ]
        return "; ".join([*parts, *self.versions.values()])


def cpu_rows(rig: Rig) -> list[Row]:
    def preset(name: str, target: str, frames: int = REPLAY_FRAMES) -> Row:
        return Row(name, f"preset `{name}`", target, lambda: rig.replay(name, frames),
                   "FFmpeg `hqdn3d`", lambda: rig.ffmpeg_replay(HQDN3D))

    return [
        Row("nlmeans", "NL-means, luma, 5x5 in 11x11", "ratio 15", lambda: rig.stage(NLMEANS_5),
            "OpenCV `fastNlMeansDenoising`", lambda: rig.opencv.nlmeans(5, 11) if rig.opencv else None),
        Row("bilateral", "bilateral, luma, 5x5", "ratio 2", lambda: rig.stage(BILATERAL),
            "OpenCV `bilateralFilter`, d=5", lambda: rig.opencv.bilateral() if rig.opencv else None),
        Row("wavelet", "wavelet, all planes, 4 levels", "ratio 30", lambda: rig.stage(WAVELET),
            "FFmpeg `vaguedenoiser=nsteps=4`", lambda: rig.ffmpeg_filter("vaguedenoiser=nsteps=4", 8)),
        Row("edge", "edge", "ratio 4", lambda: rig.stage(EDGE),
            "FFmpeg `unsharp=5:5:0.5`", lambda: rig.ffmpeg_filter("unsharp=5:5:0.5", REPLAY_FRAMES)),
        Row("geometry", "geometry, to 1280x720", "ratio 1", lambda: rig.stage(GEOMETRY),
            "FFmpeg `scale`, bicubic", lambda: rig.ffmpeg_filter(SCALE, REPLAY_FRAMES)),
        Row("defects", "defects", "ratio 1", lambda: rig.stage(DEFECTS),
            "FFmpeg `median`", lambda: rig.ffmpeg_filter("median", 8)),
        Row("tone", "tone", "ratio 1", lambda: rig.stage(TONE),
            "FFmpeg `eq` and `deflicker`", lambda: rig.ffmpeg_filter(EQ, REPLAY_FRAMES)),
        preset("fast", "ratio 1"),
        preset("default", "ratio 0.33"),
        preset("quality", "ratio 0.083", frames=15),
        preset("best", "ratio 0.063", frames=15),
        Row("night", "preset `night`", "ratio 0.77", lambda: rig.replay("night"),
            "preset `default`", lambda: rig.replay("default")),
    ]


def gpu_rows(rig: Rig) -> list[Row]:
    return [
        Row("nlmeans", "NL-means, luma, 5x5 in 11x11", "0.17 ms", lambda: rig.stage(NLMEANS_5),
            "OpenCV `fastNlMeansDenoising`", lambda: rig.opencv.nlmeans(5, 11) if rig.opencv else None),
        Row("nlmeans7", "NL-means, luma, 7x7 in 15x15", "0.45 ms", lambda: rig.stage(NLMEANS_7),
            "OpenCV `fastNlMeansDenoising`", lambda: rig.opencv.nlmeans(7, 15) if rig.opencv else None),
        Row("bilateral", "bilateral, luma, 5x5", "0.03 ms", lambda: rig.stage(BILATERAL),
            "OpenCV `bilateralFilter`, d=5", lambda: rig.opencv.bilateral() if rig.opencv else None),
        Row("wavelet", "wavelet, luma, 4 levels", "0.04 ms",
            lambda: rig.stage("wavelet: {luma: 6, chroma: 0}")),
        Row("edge", "edge", "0.02 ms", lambda: rig.stage(EDGE)),
        Row("fast", "preset `fast`", "", lambda: rig.chain("fast")),
        Row("default", "preset `default`", "0.5 ms", lambda: rig.chain("default")),
        Row("transfers", "preset `default`, with transfers", "1 ms",
            lambda: rig.chain("default", "latency_ms")),
        Row("quality", "preset `quality`", "1.2 ms", lambda: rig.chain("quality")),
        Row("best", "preset `best`", "1.6 ms", lambda: rig.chain("best")),
        Row("night", "preset `night`", "ratio 0.77", lambda: rig.chain("night"),
            "preset `default`", lambda: rig.chain("default")),
    ]


def select(names: list[str], only: list[str] | None) -> list[str]:
    if unknown := sorted(set(only or []) - set(names)):
        raise RunError(f"there is no row '{unknown[0]}'. Choose from: {', '.join(names)}")
    return [name for name in names if name in (only or names)]


def peer_table(rig: Rig, only: list[str] | None, rounds: int) -> str:
    named = {row.name: row for row in (gpu_rows if rig.gpu else cpu_rows)(rig)}
    rows = [named[name] for name in select(list(named), only)]
    for _ in range(rounds):
        for row in rows:
            row.rounds.append((row.ours(), row.peer()))
    heads = ["work", "ungrain", "peer", "its time", "its time over ours", "target"]
    return markdown(heads, [row.cells() for row in rows])


def scaling_table(rig: Rig, only: list[str] | None, rounds: int) -> str:
    chosen = select(["sizes", "start"] if rig.gpu else ["sizes", "threads", "start"], only)
    rows = []
    if "sizes" in chosen:
        sizes = [(WIDTH, HEIGHT), (3840, 2160), (7680, 4320)]
        times = [
            [rig.chain("default", size=f"{w}x{h}") * 1e6 / (w * h) for w, h in sizes] for _ in range(rounds)
        ]
        for i, (width, height) in enumerate(sizes):
            ratio = f"{median(each[i] / each[0] for each in times):.2f} times that at 1080p" if i else ""
            rows.append([f"{width}x{height}", f"{median(each[i] for each in times):.3g} ns a pixel", ratio])
    if "threads" in chosen:
        pairs = [(rig.chain("default", threads=1), rig.chain("default", threads=2)) for _ in range(rounds)]
        one, two = map(median, zip(*pairs))
        rows.append(["one thread", f"{one:.3g} ms a frame", ""])
        gain = median(a / b for a, b in pairs)
        rows.append(["two threads", f"{two:.3g} ms a frame", f"{gain:.2f} times as fast"])
    if "start" in chosen:
        cache = rig.folder / "cache"
        cache.mkdir()
        cold = rig.first_frame(cache)
        warm = median(rig.first_frame(cache) for _ in range(rounds))
        rows.append(["first frame, cold kernel cache", f"{cold / 1000:.2f} s", "one run"])
        rows.append(["first frame, warm kernel cache", f"{warm / 1000:.2f} s", ""])
    return markdown(["preset `default`", "time", ""], rows)


def parse_arguments() -> argparse.Namespace:
    parser = make_parser(__doc__, "tools/peers/speed.py --only nlmeans --only fast --rounds 5")
    parser.add_argument("--gpu", action="store_true", help="on a GPU, beside OpenCV's OpenCL path")
    parser.add_argument("--scaling", action="store_true", help="time `default` by size, threads and start")
    parser.add_argument("--only", action="append", metavar="NAME", help="a row, as nlmeans; may be repeated")
    parser.add_argument("--rounds", type=int, default=3, help="how often to time each (%(default)s)")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    return args


def main() -> None:
    args = parse_arguments()
    try:
        with tempfile.TemporaryDirectory(prefix="ungrain-speed-") as folder:
            rig = Rig(args.ungrain, Path(folder), args.gpu)
            print((scaling_table if args.scaling else peer_table)(rig, args.only, args.rounds))
            print(f"\n{rig.hardware()}. Rounds: {args.rounds}.")
    except (RunError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Print a Markdown table of the presets' luma / chroma PSNR on a folder of clips.

In the folder, NAME.y4m is a clean clip, to which seeded noise is added.
NAME.noisy.y4m and NAME.clean.y4m are a pair with real sensor noise.

Columns:
  g5, g10, g20  white Gaussian noise of that sigma on Y, U and V
  camera        signal-dependent, spatially correlated, with chroma blotches
  real          the pairs
  clean         the clean clips, with no noise added

PSNR is taken for each frame, with U and V pooled for chroma, and averaged over
a clip's frames, then over the clips. Sharpening is off.
"""

from __future__ import annotations

import argparse
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import ffmpeg
from clips import Clip, ClipError, frame_mse, parse_y4m, psnr, read_y4m
from noise import GAUSSIAN_SIGMAS, add_noise
from script import make_parser, markdown

LEVELS = (*GAUSSIAN_SIGMAS, "camera", "real", "clean")
PRESETS = ("fast", "default", "quality", "best", "classic")
INPUT_ROW = "noisy input"

Score = tuple[float, float]  # luma, chroma


@dataclass(frozen=True)
class Contestants:
    ungrain: str
    configs: list[str]
    settings: list[str]
    peers: list[str]

    def commands(self, level: str, sigma: float) -> Iterator[tuple[str, list[str]]]:
        """Each row's title and its command. Only the peers are told of the noise."""
        for peer in self.peers:
            if level in ffmpeg.FILTERS[peer]:
                yield f"FFmpeg {peer}", ffmpeg.command(peer, level, sigma)
        settings = [f"--set={setting}" for setting in ("edge.gain=0", *self.settings)]
        for config in self.configs:
            yield f"`{config}`", [self.ungrain, "replay", "-", "-c", config, *settings, "-o", "-"]


def cases(folder: Path, level: str) -> Iterator[tuple[Clip, Clip]]:
    """The input and the clean twin of each clip that the level uses."""
    for path in sorted(folder.glob("*.y4m")):
        name, kind = path.stem, Path(path.stem).suffix
        if level == "real" and kind == ".noisy":
            yield read_y4m(path), read_y4m(folder / f"{name.removesuffix(kind)}.clean.y4m")
        elif level != "real" and kind not in (".noisy", ".clean"):
            clean = read_y4m(path)
            yield clean if level == "clean" else add_noise(clean, level, name), clean


def denoise(command: list[str], clip: Clip) -> Clip:
    done = subprocess.run(command, input=clip.to_y4m(), capture_output=True, check=False)
    if done.returncode:
        log = done.stderr.decode(errors="replace").strip()
        raise ClipError(f"exit status {done.returncode}: {shlex.join(command)}\n{log}")
    return parse_y4m(done.stdout, f"the output of {command[0]}")


def score(clip: Clip, clean: Clip) -> Score:
    luma, chroma = frame_mse(clip, clean)
    return psnr(luma), psnr(chroma)


def score_level(folder: Path, level: str, contestants: Contestants) -> dict[str, list[Score]]:
    """The score of each clip, by row."""
    rows = defaultdict(list)
    for noisy, clean in cases(folder, level):
        if level != "clean":
            rows[INPUT_ROW].append(score(noisy, clean))
        sigma = float(np.sqrt(frame_mse(noisy, clean)[0].mean()))
        for title, command in contestants.commands(level, sigma):
            rows[title].append(score(denoise(command, noisy), clean))
    return rows


def cell(scores: list[Score] | None) -> str:
    return "{:.2f} / {:.2f}".format(*np.mean(scores, axis=0)) if scores else ""


def table(columns: dict[str, dict[str, list[Score]]]) -> str:
    titles = dict.fromkeys(title for column in columns.values() for title in column)
    rows = [[title, *(cell(column.get(title)) for column in columns.values())] for title in titles]
    return markdown(["", *columns], rows)


def parse_arguments() -> argparse.Namespace:
    parser = make_parser(__doc__, "tools/peers/quality.py clips/ --peers --only g10")
    parser.add_argument("folder", type=Path, help="the clips")
    parser.add_argument("--only", choices=LEVELS, action="append", help="a column; may be repeated")
    parser.add_argument("--config", action="append", help="a preset or a file, in place of all presets")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="as for ungrain")
    parser.add_argument("--peers", action="store_true", help="also score FFmpeg's denoisers")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    peers = list(ffmpeg.FILTERS) if args.peers else []
    contestants = Contestants(args.ungrain, args.config or list(PRESETS), args.set, peers)
    levels = [level for level in LEVELS if level in (args.only or LEVELS)]
    try:
        columns = {level: score_level(args.folder, level, contestants) for level in levels}
    except (ClipError, OSError) as error:
        sys.exit(f"error: {error}")
    if not any(columns.values()):
        sys.exit(f"error: no clips to score in {args.folder}; put clean ones there as NAME.y4m")
    print(table(columns))


if __name__ == "__main__":
    main()

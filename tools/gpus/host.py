"""Runs the native ungrain under trace.c, to learn what it would compile and launch on a GPU."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cache import ROOT, Failure, digest

WARM_UP = 4  # Frames before those that are counted, in which histories and the noise estimate settle.


@dataclass(frozen=True)
class Program:
    source: str
    options: str

    @property
    def file(self) -> str:
        return self.source.split('"')[1]  # From the first #line.

    @cached_property
    def key(self) -> str:
        """An edit to a comment leaves it alone."""
        lines = re.sub(r"(?m)//.*|^#line .*", "", self.source).splitlines()
        return digest([line.strip() for line in lines if line.strip()], self.options)


@dataclass(frozen=True)
class Launch:
    number: int
    program: Program
    kernel: str
    groups: tuple[int, int]
    group: tuple[int, int]
    arguments: tuple[str, ...]  # As trace.c writes them.

    @property
    def shape(self) -> tuple[object, ...]:
        return self.program.key, self.kernel, self.groups, self.group

    @property
    def line(self) -> str:
        return " ".join(map(str, (self.kernel, *self.groups, *self.group, *self.arguments)))


@dataclass(frozen=True)
class Host:
    """ungrain with one chain, on a device that has a GPU's properties."""

    ungrain: Path
    helpers: Path
    options: tuple[str, ...]
    device: str
    clip: Path
    frames: int  # Those counted.

    def run(self, folder: Path, *command: str, **environment: str) -> str:
        (folder / "device").write_text(self.device)
        result = subprocess.run(
            [self.ungrain, *command, *self.options],
            env={
                **os.environ,
                "LD_PRELOAD": str(self.helpers / "trace.so"),
                "TRACE_DIR": str(folder),
                "OCL_ICD_VENDORS": "pocl.icd",
                "POCL_CACHE_DIR": str(ROOT / "pocl"),
                "POCL_WORK_GROUP_METHOD": "loops",  # It compiles soonest.
                "XDG_STATE_HOME": str(folder),  # Hides any schedule that `bench --tune` has saved.
                **environment,
            },
            capture_output=True,
            text=True,
        )
        if result.returncode:
            raise Failure(f"ungrain {command[0]} failed:\n{result.stderr.strip()}")
        return result.stdout

    def replay(self, folder: Path, frames: int, **environment: str) -> list[Launch]:
        output = str(folder / "output.y4m")
        self.run(folder, "replay", str(self.clip), "--frames", str(frames), "-o", output, **environment)
        programs = {
            path.stem: Program(path.read_text(), path.with_suffix(".options").read_text())
            for path in folder.glob("*.cl")
        }
        log = folder / "launches"
        launches = []
        for number, line in enumerate(log.read_text().splitlines() if log.exists() else []):
            program, kernel, *words = line.split()
            x, y, width, height = map(int, words[:4])
            launches.append(
                Launch(number, programs[program], kernel, (x, y), (width, height), tuple(words[4:]))
            )
        return launches

    def launches(self) -> list[Launch]:
        """Those of the counted frames. Nothing is compiled or run."""
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            fewer = self.replay(Path(first), WARM_UP)
            more = self.replay(Path(second), WARM_UP + self.frames)
        if len(more) <= len(fewer):
            raise Failure(f"nothing is launched after {WARM_UP} frames: the chain or the clip is too short")
        # The runs part before the end of the shorter if a stage delays, since that run is drained sooner.
        start = next((a.number for a, b in zip(fewer, more) if a.shape != b.shape), len(fewer))
        return more[start:start + len(more) - len(fewer)]

    def save_buffers(self, folder: Path, first: Launch) -> list[Launch]:
        """Runs the kernels on PoCL, and leaves the buffers of `first` and all later launches in `folder`."""
        return self.replay(folder, WARM_UP + self.frames, TRACE_FROM=str(first.number))[first.number:]

    def bytes_a_pixel(self) -> float:
        """The memory traffic that the stages declare."""
        with tempfile.TemporaryDirectory() as folder:
            report = self.run(Path(folder), "bench", "--size", "1920x1080", "--frames", "8", "--json")
        return float(json.loads(report)["bytes_per_pixel"])

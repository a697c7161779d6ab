"""Ways to time ungrain, FFmpeg and OpenCV. Every result is in milliseconds."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

POLL_SECONDS = 0.004
ROUND_SECONDS = 0.5


class RunError(Exception):
    """A program failed, or could not be timed."""


def run(command: Sequence[str], env: Mapping[str, str] | None = None) -> str:
    """Returns what the command prints. `env` is added to the environment."""
    done = subprocess.run(
        command, env={**os.environ, **(env or {})}, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise RunError(f"exit status {done.returncode}: {shlex.join(command)}\n{done.stderr.strip()}")
    return done.stdout


def bench(ungrain: str, arguments: Sequence[str], env: Mapping[str, str] | None = None) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(run([ungrain, "bench", "--json", *arguments], env))
    return report


def whole_run(command: Sequence[str], env: Mapping[str, str] | None = None) -> float:
    start = time.perf_counter()
    run(command, env)
    return (time.perf_counter() - start) * 1000


def between_frames(command: Sequence[str], output: Path, frame_bytes: int) -> float:
    """The time a frame of a command that writes `output`, by how fast that grows.

    The first fifth is left out, and with it start-up and any work that was queued meanwhile.
    """
    output.unlink(missing_ok=True)
    first_seen: dict[int, float] = {}
    with tempfile.TemporaryFile("w+") as log:
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=log) as process:
            while process.poll() is None:
                if output.exists():
                    first_seen.setdefault(output.stat().st_size, time.perf_counter())
                time.sleep(POLL_SECONDS)
        if process.returncode:
            log.seek(0)
            raise RunError(f"exit status {process.returncode}: {shlex.join(command)}\n{log.read().strip()}")
    total = output.stat().st_size
    output.unlink()
    sizes = [size for size in first_seen if size >= total / 5]
    if len(sizes) < 2:
        raise RunError(f"too quick to time: {shlex.join(command)}")
    start, end = sizes[0], sizes[-1]
    return (first_seen[end] - first_seen[start]) * 1000 * frame_bytes / (end - start)


def per_call(call: Callable[[int], object], wait: Callable[[], object]) -> float:
    """The mean of calls made back to back, each given its number. `wait` ends the work they queued."""

    def batch(count: int) -> float:
        start = time.perf_counter()
        for number in range(count):
            call(number)
        wait()
        return (time.perf_counter() - start) / count

    batch(1)  # Compiles and allocates.
    return batch(max(1, min(round(ROUND_SECONDS / batch(1)), 1000))) * 1000

#!/usr/bin/env python3
"""Trains the networks of temporal, dct and the noise meter on generated scenes, and writes their headers.

It needs PyTorch. Without a GPU it runs on small batches, which is good only for trying a change.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

import lessons
from denoisers import DESIGNS
from export import PLANES, export
from network import Network
from pictures import pictures

WEIGHTS = Path(__file__).resolve().parents[2] / "kernels/weights"
GPU = torch.cuda.is_available()


class Replay:
    """Repeats some work, on a GPU as one graph in a stream of its own: its kernels are many and tiny."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self.work = work
        if not GPU:
            self.result = work()
            return
        self.stream, self.graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        wait()
        # What is set up at its first use cannot be part of a graph.
        with torch.cuda.stream(self.stream):
            work()
        wait()
        with torch.cuda.graph(self.graph, stream=self.stream):
            self.result = work()

    def start(self) -> None:
        if GPU:
            with torch.cuda.stream(self.stream):
                self.graph.replay()
        else:
            self.result = self.work()


def wait() -> None:
    if GPU:
        torch.cuda.synchronize()


class Course:
    """A source of batches, and the pupils that share it. They learn one batch while it makes the next."""

    def __init__(self, make: Callable[[], Any], pupils: dict[str, Any], rate: Tensor) -> None:
        self.pupils, self.source = pupils, Replay(make)
        self.source.start()
        wait()
        self.batch = type(self.source.result)(*(x.clone() for x in self.source.result))
        self.replays = [Replay(partial(pupil.learn, self.batch, rate)) for pupil in pupils.values()]

    def refill(self) -> None:
        for old, new in zip(self.batch, self.source.result):
            old.copy_(new)

    def start(self) -> None:
        for replay in (*self.replays, self.source):
            replay.start()


def make_courses(rate: Tensor) -> list[Course]:
    bank = torch.cat([pictures(32, 768) for _ in range(20)]) if GPU else pictures(4, 512)
    courses = []
    for plane in PLANES:
        chroma = plane == "chroma"
        clips = (48, 64 if chroma else 96) if GPU else (16, 48)
        blocks = (48, 112 if chroma else 224) if GPU else (8, 96)
        courses += [
            Course(partial(lessons.make_clips, bank, chroma, *clips),
                   {f"{plane} {name}": lessons.Denoising(name) for name in DESIGNS}, rate),
            Course(partial(lessons.make_blocks, bank, chroma, *blocks),
                   {f"{plane} meter": lessons.Measuring()}, rate)]
    return courses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=270, help="the time to take, setting up included")
    parser.add_argument("--output", type=Path, default=WEIGHTS,
                        help="the folder for the headers; by default the project's own")
    args = parser.parse_args()
    if not args.output.is_dir():
        parser.error(f"{args.output} is not a folder; make it first")
    end = time.monotonic() + args.seconds

    torch.set_default_device("cuda" if GPU else "cpu")
    torch.manual_seed(1)
    rate = torch.zeros(())
    courses = make_courses(rate)
    pupils = {name: pupil for course in courses for name, pupil in course.pupils.items()}
    start, batches, reported = time.monotonic(), 0, -1
    if start >= end:
        parser.error(f"setting up alone took {start - end + args.seconds:.0f} s; give more --seconds")
    print(f"{end - start:.0f} s are left to train:", ", ".join(pupils), flush=True)
    while (done := (time.monotonic() - start) / (end - start)) < 1:
        batches += 1
        rate.fill_(min(1, batches / 10, (1 - done) / 0.8))
        for course in courses:
            course.refill()
        wait()
        for course in courses:
            course.start()
        wait()
        if int(done * 10) > reported:
            reported = int(done * 10)
            print(batches, *(f"{pupil.optimiser.loss.item():.3f}" for pupil in pupils.values()), flush=True)

    networks: dict[str, Network] = {f"{name} {part}": network for name, pupil in pupils.items()
                                    for part, network in pupil.networks.items()}
    export(networks, args.output)


if __name__ == "__main__":
    main()

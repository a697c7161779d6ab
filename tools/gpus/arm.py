"""Estimates a frame's cycles on a Cortex-A76, from the NEON code of the cpu schedule.

Each kernel is compiled for any ARMv8 core with Clang and PoCL's library, but without PoCL's own passes. Each
launch is run under qemu, which says how often it enters each block of code. llvm-mca prices the blocks on the
Neoverse N1, which derives from the A76: once by the busiest unit, and once as a loop with its latencies.
Every load is taken to hit the cache, and every branch to be predicted. The dot-product instructions are not
used, since they take bytes and these sums are of 16-bit values.
"""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from cache import ROOT, Failure
from host import Host, Launch

POCL = ROOT / "pocl-arm64/usr/share/pocl"
CORE = "neoverse-n1"  # LLVM has no model of the Cortex-A76, from which this core is derived.
SLOT = 256  # As in arm_run.c.
ROUNDS = 20
# A CPU with groups of one and 1 MiB of local memory, in compile.c's form.
PROPERTIES = "1000 0200000000000000\n1023 0000100000000000\n"


def run(*command: str | Path, text: str = "") -> str:
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    if result.returncode:
        raise Failure(f"{command[0]} failed:\n{result.stderr[:2000]}")
    return result.stdout


def build(launch: Launch, helpers: Path, program: Path) -> None:
    """As Debian 12's PoCL does: with Clang 15 and its own library, for any ARMv8 core."""
    clang = ["clang-15", "--target=aarch64-linux-gnu", "-x", "cl", *launch.program.options.split(), "-O3"]
    expanded = run(*clang, "-cl-no-stdinc", "-E", "-P", "-", text=launch.program.source)
    parameters = re.findall(rf"kernel void {launch.kernel}\(([^)]*)\)", expanded)[0].split(",")
    types = [re.sub(r"\w+\s*$", "", parameter) for parameter in parameters]
    arguments = ", ".join(f"*({kind}*)(slots + {SLOT * i})" for i, kind in enumerate(types))
    # With one work-item, a kernel is a plain function whose local memory is on the stack.
    source = (f"#define kernel static\n#define local\n#define barrier(flags)\n{launch.program.source}\n"
              f"void call_kernel(uchar* slots) {{ {launch.kernel}({arguments}); }}\n")
    library = next(POCL.glob("kernel-aarch64-*.bc"))
    run(*clang, "-cl-no-stdinc", "-include", POCL / "include/_builtin_renames.h", "-include", "opencl-c.h",
        "-Xclang", "-mlink-builtin-bitcode", "-Xclang", library, "-c", "-", "-o", f"{program}.o", text=source)
    run("aarch64-linux-gnu-gcc", "-static", helpers / "arm_run.o", f"{program}.o", "-lm", "-o", program)


def trace(program: Path, launch: Launch, folder: Path) -> tuple[Counter[str], dict[str, list[str]]]:
    """How often each of qemu's blocks is entered, and its machine code."""
    files = {word: folder / f"{launch.number}-{word[1:].split(':')[0]}.before"
             for word in launch.arguments if word.startswith("b")}
    command = [str(ROOT / "amd64/usr/bin/qemu-aarch64"), "-cpu", "cortex-a76", "-d", "in_asm,exec,nochain",
               str(program), *map(str, launch.groups),
               *(str(files.get(word, word)) for word in launch.arguments)]
    entered: Counter[str] = Counter()
    code: dict[str, list[str]] = {}
    words: list[str] = []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as qemu:
        assert qemu.stderr
        for line in qemu.stderr:
            if line.startswith("Trace"):
                address = line.split("/")[1]
                if entered or line.endswith(" call_kernel\n"):
                    entered[address] += 1
                    if words:
                        code[address] = words
                words = []
            elif line.startswith("OBJD-T"):
                words += re.findall(r"\w{8}", line[8:])
            elif line.startswith("0x"):
                words.append(bytes.fromhex(line.split()[1])[::-1].hex())
    if qemu.returncode:
        raise Failure(f"{launch.kernel} failed under qemu")
    return entered, code


def price(blocks: list[list[str]]) -> list[tuple[float, float]]:
    """Each block's cycles by its busiest unit alone, and as a loop, with its latencies."""
    listing = " ".join(f"0x{byte:02x}" for words in blocks for byte in bytes.fromhex("".join(words)))
    lines = iter(run("llvm-mc-19", "--disassemble", "-triple=aarch64", f"-mcpu={CORE}", text=listing)
                 .splitlines()[1:])
    # llvm-mca takes a call for 100 cycles, but here the callee's blocks count by themselves.
    regions = "".join(
        "# LLVM-MCA-BEGIN\n" + re.sub(r"\bblr?\t.*", "nop", "\n".join(next(lines) for _ in words))
        + "\n# LLVM-MCA-END\n" for words in blocks)
    report = run("llvm-mca-19", "-mtriple=aarch64", f"-mcpu={CORE}", f"-iterations={ROUNDS}",
                 "-all-views=false", "-summary-view", text=regions)
    return [(float(least), int(total) / ROUNDS)
            for total, least in re.findall(r"(?s)Total Cycles: +(\d+).*?Block RThroughput: (\S+)", report)]


def agreement(launch: Launch, folder: Path) -> float:
    """The least share of any buffer's bytes that equal those of the host's PoCL."""
    return min(float(np.mean(np.fromfile(path, "u1") == np.fromfile(path.with_suffix(".after"), "u1")))
               for path in folder.glob(f"{launch.number}-*.before"))


def estimate(host: Host, keep: Path | None) -> list[dict[str, Any]]:
    """A row for each launch of a frame, and their total."""
    rows: list[dict[str, Any]] = []
    totals = np.zeros(3)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for launch in host.save_buffers(folder, host.launches()[0]):
            program = folder / f"{launch.kernel}-{launch.program.key}"
            if not program.exists():
                build(launch, host.helpers, program)
            entered, code = trace(program, launch, folder)
            prices = price(list(code.values()))
            own = sum((entered[address] * np.array([len(words), *cycles]) / host.frames / 1e6
                       for (address, words), cycles in zip(code.items(), prices)), np.zeros(3))
            totals += own
            rows.append({**make_row(launch.kernel, own), "as PoCL": f"{agreement(launch, folder):.1%}"})
            if keep:
                keep.mkdir(parents=True, exist_ok=True)
                shutil.copy(program, keep / f"{len(rows)}-{launch.kernel}")
                (keep / f"{len(rows)}-{launch.kernel}.profile").write_text("".join(
                    f"{address} {entered[address]} x {len(words)} instructions, {least} to {most} cycles\n"
                    for (address, words), (least, most) in zip(code.items(), prices)))
    return [*rows, make_row("total", totals)]


def make_row(name: str, figures: Any) -> dict[str, Any]:
    heads = "instructions", "cycles at the least", "with latencies"
    return {"kernel": name, **{head: f"{value:.2f}" for head, value in zip(heads, figures)}}

"""Writes networks as the headers in kernels/weights/."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from pathlib import Path

from network import Network

PLANES = ("luma", "chroma")
PARTS = ("temporal", "fine", "coarse")

# For each header its arrays, and the networks that they hold: luma's, and then chroma's.
HEADERS: dict[str, dict[str, str]] = {
    **{f"{size}.h": {f"k{part.title()}{size.title()}": f"{size} {part}" for part in parts}
       for size, parts in [("small", PARTS), ("medium", PARTS), ("large", (*PARTS, "ahead"))]},
    "meter.h": {"kMeterFirst": "meter first", "kMeterSecond": "meter second"},
}


def row(network: Network) -> list[str]:
    return [f"{value:.4f}f" for weights in network.weights() for value in weights.flatten().tolist()]


def export(networks: Mapping[str, Network], folder: Path) -> None:
    """The names are as "luma small temporal"."""
    for header, arrays in HEADERS.items():
        lines = ["// Written by tools/train/train.py. Each array has luma's network, and then chroma's.", "",
                 "#pragma once", "", "namespace ungrain::weights {", "", "// clang-format off",
                 "// NOLINTBEGIN"]
        for array, name in arrays.items():
            rows = [row(networks[f"{plane} {name}"]) for plane in PLANES]
            lines.append(f"inline constexpr float {array}[2][{len(rows[0])}] = {{")
            for values in rows:
                lines += textwrap.wrap("{" + ", ".join(values) + "},", 110, break_on_hyphens=False)
            lines.append("};")
        lines += ["// NOLINTEND", "// clang-format on", "", "} // namespace ungrain::weights", ""]
        (folder / header).write_text("\n".join(lines))

"""Parses Mesa's printed NIR, the last form of a kernel before the machine's own instructions."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Iterator, Union

INSTRUCTION = re.compile(r"(?:(\d+)(?:x(\d+))? +%(\d+) = )?(@?\w+)(.*)")
SOURCE = re.compile(r"%(\d+)(?: \([^)]*\))?(?:\.([a-z]+))?")


@dataclass
class Instruction:
    name: str
    target: int  # The value that it defines, or -1.
    bits: int
    components: int
    sources: list[tuple[int, list[int]]]  # Each value, and which of its components; none means all.
    text: str


@dataclass
class Block:
    number: int
    instructions: list[Instruction] = field(default_factory=list)


@dataclass
class If:
    condition: int
    then: list[Node]
    otherwise: list[Node]


@dataclass
class Loop:
    body: list[Node]


Node = Union[Block, If, Loop]


def parse_instruction(line: str) -> Instruction:
    m = INSTRUCTION.match(line)
    assert m, line
    sources = []
    for value, swizzle in SOURCE.findall(m[5]):
        # The components of vectors longer than four are named from a to p.
        sources.append((int(value), ["xyzw".find(c) if c > "p" else ord(c) - ord("a") for c in swizzle]))
    return Instruction(m[4], int(m[3] or -1), int(m[1] or 0), int(m[2] or 1), sources, m[5])


def parse_nodes(lines: Iterator[str]) -> list[Node]:
    nodes: list[Node] = []
    for line in lines:
        if line.startswith("}"):
            break
        if line.startswith("block b"):
            nodes.append(block := Block(int(line[7:line.index(":")])))
        elif line.startswith("if "):
            nodes.append(If(int(SOURCE.findall(line)[0][0]), parse_nodes(lines), parse_nodes(lines)))
        elif line.startswith("loop "):
            nodes.append(Loop(parse_nodes(lines)))
        elif line:
            block.instructions.append(parse_instruction(line))
    return nodes


def parse(listing: str) -> list[Node]:
    lines = listing[listing.index("\nimpl "):].splitlines()[2:]
    return parse_nodes(line.split("//")[0].strip() for line in lines)


def walk(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        if isinstance(node, If):
            yield from walk(node.then + node.otherwise)
        elif isinstance(node, Loop):
            yield from walk(node.body)

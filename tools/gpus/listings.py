"""Reads each kernel's listing and figures from what a compiler printed."""

from __future__ import annotations

import re
from typing import Iterator

Figures = dict[str, "int | str"]
PRIVATE = "private B"
INNER_SPILLS = "spills in inner loops"
LARGEST_GROUP = "largest group"
# From the NIR to the last line of Panfrost's or Freedreno's statistics.
COMPILED = re.compile(r"(?ms)^((?:@mapped \d+\n)*)(shader: MESA.*?(?: spills:fills| max_waves)[^\n]*\n)")


def number(pattern: str, text: str) -> int:
    """From the last match, or 0."""
    return int(float(["0", *re.findall(pattern, text)][-1]))


def split(driver: str, output: str) -> dict[str, str]:
    """The listing of each kernel that got as far as its launch."""
    if driver == "igc":
        return {part.split()[0]: part for part in output.split("@create ")[1:]}
    output = output.replace("MESA: info: ", "")
    launched = {m[1]: m[0] for m in re.finditer(r"(?ms)^@create (\w+)$.*?^@enqueued \1 [^\n]*\n", output)}
    if driver == "v3d":
        return launched
    # The others compile with the program. Of two variants of a kernel, the second is for launches like ours.
    memory = dict(re.findall(r"(?m)^@memory (\d+) (.*)", output))
    listings = {}
    for m in COMPILED.finditer(output):
        name = re.findall(r"impl (?:__wrapped_)?(\w+)", m[2])[0]
        if name in launched:
            listings[name] = m[2] + launched[name]
            if memory and (digits := 2 * number(r"\nconstants: (\d+)", m[2])):
                # The tables are the last memory to be filled before the compile.
                filled = ["", *(memory[n] for n in re.findall(r"\d+", m[1]) if memory[n])]
                listings[name] += f"@constants {filled[-1][:digits].ljust(digits, '0')}\n"
    return listings


def mali_blocks(listing: str, dump: int = -1) -> dict[int, tuple[list[str], list[int]]]:
    """Each block's instructions and successors, from one of the dumps of the machine's IR.

    The last is final, and the one before follows register allocation. Blocks have the numbers of the NIR's.
    """
    text = "\nblock0 {" + listing.split("\nblock0 {")[dump]
    return {
        int(block): (body.splitlines(), [int(n) for n in re.findall(r"\d+", successors.split("from")[0])])
        for block, body, successors in re.findall(r"(?ms)^block(\d+) \{\n(.*?)^\}([^\n]*)", text)
    }


def innermost(jumps: Iterator[tuple[int, int]]) -> set[int]:
    """The places in loops that hold no other loop, given where each jump comes from and goes to."""
    ends: dict[int, int] = {}
    for origin, target in jumps:
        if target <= origin:
            ends[target] = max(origin, ends.get(target, 0))
    inner = [(start, end) for start, end in ends.items() if not any(start < s <= end for s in ends)]
    return {place for start, end in inner for place in range(start, end + 1)}


def mali(listing: str) -> Figures:
    totals = listing[listing.rindex(" shader: "):]
    blocks = mali_blocks(listing, -2)
    loops = innermost((block, to) for block, (_, successors) in blocks.items() for to in successors)
    # Spills lie above the private arrays, at fixed offsets.
    arrays = number(r"\nscratch: (\d+)", listing)
    spill = re.compile(r"\.tl .*(?:tls_ptr, .*byte_offset:(\d+)|#(0x\w+), #0x0, byte_offset)")
    inside = (spill.search(line) for block in loops & blocks.keys() for line in blocks[block][0])
    return {
        "instructions": number(r"(\d+) instrs", totals),
        "loads and stores": number(r"([\d.]+) (?:ls|ldst),", totals),
        "registers": number(r"(\d+) registers used", totals),
        "threads": "all" if number(r"(\d+) threads", totals) == 2 else "half",
        "spills:fills": re.findall(r"(\d+:\d+) spills", totals)[0],
        INNER_SPILLS: sum(int(m[1] or m[2], 0) >= arrays for m in inside if m),
    }


def adreno(listing: str) -> Figures:
    lines = listing[listing.rindex("Native code"):].splitlines()
    labels = {line[:-1]: at for at, line in enumerate(lines) if re.fullmatch(r"l\d+:", line)}
    jumps = ((at, re.search(r"#(l\d+)", line)) for at, line in enumerate(lines))
    loops = innermost((at, labels[m[1]]) for at, m in jumps if m)
    # The driver rounds private memory up to 512 bytes, so its end is found from the spills, as on Mali.
    end = arrays = number(r"\nscratch: (\d+)", listing)
    spills = []
    for at, line in enumerate(lines):
        m = re.search(r"(ldp|stp)\.[a-z](\d+) .*p\[[\w.]+(?:\+(\d+))?\].*, (\d+)$", line)
        if m and int(m[3] or 0) >= arrays:
            spills.append((m[1], at))
            end = max(end, int(m[3] or 0) + int(m[2]) // 8 * int(m[4]))
    kinds = [kind for kind, _ in spills]
    return {
        "instructions": number(r"(\d+) instr,", listing),
        "of them nops": number(r"(\d+) nops", listing),
        "vec4 registers": number(r"(\d+) full", listing),
        "waves": number(r"(\d+) max_waves", listing),
        "spills:fills": f"{kinds.count('stp')}:{kinds.count('ldp')}",
        INNER_SPILLS: sum(at in loops for _, at in spills),
        PRIVATE: end,
    }


def v3d(listing: str) -> Figures:
    return {
        "instructions": number(r"(\d+) inst,", listing),
        "live values": number(r"(\d+) max-temps", listing),
        "threads of 4": number(r"(\d+) threads", listing),
        "spills:fills": re.findall(r"(\d+:\d+) spills", listing)[-1],
    }


def intel(listing: str) -> Figures:
    def field(token: int, index: int) -> int:
        """A word of one of the binary's patch tokens, which IGC's patch_list.h describes."""
        m = re.search(rf"Token {token}\n.*\n\tHex (.*)", listing)
        data = bytes(int(n, 16) for n in m[1].split()) if m else b""
        return int.from_bytes(data[4 * index:4 * index + 4], "little")

    code = re.findall(r"(?m)^(?:\(\S+\))? +([a-z].*)", listing)
    return {
        "instructions": sum(not line.startswith(("illegal", "nop")) for line in code),
        "sends": sum(line.startswith("send") for line in code),
        "SIMD": field(23, 3),
        "registers": len({name for line in code for name in re.findall(r"\br(\d+)", line)}),
        "spilled B a thread": field(18, 1),
        PRIVATE: field(38, 3),
        "local B": field(15, 1),
    }


def figures(driver: str, listing: str) -> Figures:
    found = {"panfrost": mali, "freedreno": adreno, "v3d": v3d, "igc": intel}[driver](listing)
    if m := re.search(r"@enqueued \w+ (\d+) (\d+) (\d+)", listing):
        found.setdefault(PRIVATE, int(m[3]))
        found.update({"local B": int(m[2]), LARGEST_GROUP: int(m[1])})
    return found

"""NIR's arithmetic, as far as Panfrost takes it, on arrays of components by lanes.

Values are held as unsigned integers of their size. True is all ones.
"""

from __future__ import annotations

import re
from typing import Any, Callable

import numpy as np

from cache import Failure

Array = Any
Operation = Callable[..., Array]


def unsigned(bits: int) -> Any:
    return np.dtype(f"u{bits // 8}")


def shift(operation: Operation) -> Operation:
    return lambda a, b: operation(a, (b & (8 * a.itemsize - 1)).astype(a.dtype))


def wide(operation: Operation) -> Operation:
    """Computes without overflow, and saturates."""
    return lambda a, b: saturate(operation(a.astype(np.int64), b), a.dtype)


def saturate(value: Array, dtype: Any) -> Array:
    return np.clip(value, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def bits_of(a: Array) -> Array:
    return a[..., None] >> np.arange(8 * a.itemsize, dtype=a.dtype) & 1


def length(a: Array) -> Array:
    return np.frexp(a.astype(np.float64))[1]


# By the rest of the name, after the letter that says whether sources are signed or unsigned.
INTEGER: dict[str, Operation] = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply, "neg": np.negative, "abs": np.abs,
    "min": np.minimum, "max": np.maximum,
    "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor, "not": np.invert,
    "shl": shift(np.left_shift), "shr": shift(np.right_shift),
    "add_sat": wide(np.add), "sub_sat": wide(np.subtract),
    "hadd": wide(lambda a, b: (a + b) >> 1), "rhadd": wide(lambda a, b: (a + b + 1) >> 1),
    "clz": lambda a: 8 * a.itemsize - length(a), "find_msb": lambda a: length(a) - 1,
}
FLOAT: dict[str, Operation] = {
    "fadd": np.add, "fmul": np.multiply, "ffma": lambda a, b, c: a.astype(np.float64) * b + c,
    "fneg": np.negative, "fabs": np.abs, "fmin": np.fmin, "fmax": np.fmax,
    "fceil": np.ceil, "ffloor": np.floor, "ftrunc": np.trunc, "fround_even": np.rint,
    "frcp": np.reciprocal, "frsq": lambda a: 1 / np.sqrt(a.astype(np.float64)),
    "fexp2": np.exp2, "flog2": np.log2, "fpow": np.power, "fsin": np.sin, "fcos": np.cos,
    "fsat": lambda a: np.fmin(np.fmax(a, 0), 1), "fsat_signed": lambda a: np.fmin(np.fmax(a, -1), 1),
    "fclamp_pos": lambda a: np.fmax(a, 0), "frexp_sig": lambda a: np.frexp(a)[0],
    "fquantize2f16": lambda a: a.astype(np.float16),
}
COMPARISON: dict[str, Operation] = {
    "eq": np.equal, "ne": np.not_equal, "neu": np.not_equal, "lt": np.less, "ge": np.greater_equal,
}


def typed(kind: str, a: Array) -> Array:
    return a.view(f"{kind}{a.itemsize}")


def stack(*parts: Array) -> Array:
    return np.concatenate(np.broadcast_arrays(*parts))


def regroup(a: Array, bits: int) -> Array:
    """The same bytes of each lane, as components of another size."""
    return np.ascontiguousarray(a.T).view(unsigned(bits)).T


def convert(source: str, target: str, bits: int, towards_zero: bool) -> Operation:
    dtype = np.dtype(f"{target}{bits // 8}")

    def run(a: Array) -> Array:
        a = a != 0 if source == "b" else typed(source, a)
        if source == "f" and target != "f":
            return saturate(np.nan_to_num(a.astype(np.float64)), dtype)
        result = a.astype(dtype)
        return typed("u", result) - (np.abs(result) > np.abs(a)) if towards_zero else typed("u", result)

    return run


def dot(kind: str, saturates: bool) -> Operation:
    def run(a: Array, b: Array, c: Array) -> Array:
        products = typed(kind, regroup(a, 8)).astype(np.int64) * typed(kind, regroup(b, 8))
        total = products.sum(0, keepdims=True) + typed(kind, c)
        return saturate(total, np.dtype(f"{kind}4")) if saturates else total

    return run


def find(name: str, bits: int) -> Operation:
    """The operation, which may return integers of any type."""

    def as_float(a: Array) -> Array:
        return typed("u", a.astype(f"f{bits // 8}", copy=False))

    if name[0] in "iu" and name[1:] in INTEGER:
        return lambda *sources: INTEGER[name[1:]](*(typed(name[0], a) for a in sources))
    if name in FLOAT:
        return lambda *sources: as_float(FLOAT[name](*(typed("f", a) for a in sources)))
    if m := re.fullmatch(r"([iuf])(eq|neu?|lt|ge)\d+", name):
        kind, compare = m[1], COMPARISON[m[2]]
        return lambda a, b: -compare(typed(kind, a), typed(kind, b)).view(np.int8)
    if m := re.fullmatch(r"([iufb])2([iuf])\d+(_rtz|_rtne)?", name):
        return convert(m[1], m[2], bits, m[3] == "_rtz")
    if m := re.fullmatch(r"extract_([iu])(\d+)", name):
        size, part = int(m[2]), f"{m[1]}{int(m[2]) // 8}"
        return lambda a, index: (a >> (index * size).astype(a.dtype)).astype(part)
    if m := re.fullmatch(r"([su])dot_4x8_.add(_sat)?", name):
        return dot("i" if m[1] == "s" else "u", bool(m[2]))
    if m := re.fullmatch(r"unpack_\d+_\d+x\d+_split_([xy])", name):
        half = bits if m[1] == "y" else 0
        return lambda a: a >> a.dtype.type(half)
    if re.fullmatch(r"pack_\d+_2x\d+_split", name):
        return lambda a, b: a | b.astype(unsigned(bits)) << unsigned(bits).type(bits // 2)
    if re.fullmatch(r"(un)?pack_\d+_\d+x\d+(_split)?", name):
        return lambda *parts: regroup(stack(*parts), bits)
    if re.fullmatch(r"vec\d+", name):
        return stack
    if re.fullmatch(r"b\d+csel", name):
        return np.where
    others: dict[str, Operation] = {
        "mov": lambda a: a,
        "insert_u16": lambda a, index: (a & 0xFFFF) << (16 * index),
        "bit_count": lambda a: bits_of(a).sum(-1),
        "bitfield_reverse": lambda a: (bits_of(a) << np.arange(bits, dtype=a.dtype)[::-1]).sum(-1),
        "ldexp": lambda a, b: as_float(np.ldexp(typed("f", a), typed("i", b))),
        "ldexp16_pan": lambda a, b: as_float(np.ldexp(typed("f", a), typed("i", b))),
        "frexp_exp": lambda a: np.frexp(typed("f", a))[1],
        "pack_half_2x16_split": lambda a, b: regroup(typed("f", stack(a, b)).astype(np.float16), 32),
        "pack_uvec2_to_uint": lambda a: regroup(a.astype(np.uint16), 32),
        "pack_uvec4_to_uint": lambda a: regroup(a.astype(np.uint8), 32),
    }
    if name not in others:
        raise Failure(f"tools/gpus/alu.py lacks NIR's operation {name}")
    return others[name]

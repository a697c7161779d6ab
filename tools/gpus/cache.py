"""Results kept under build/gpus by the hash of what they were made from."""

from __future__ import annotations

import gzip
import hashlib
import json
import os
import tempfile
from pathlib import Path
from typing import Any, Callable

HERE = Path(__file__).resolve().parent
ROOT = (HERE.parents[1] / "build/gpus").resolve()


class Failure(Exception):
    """Ends the run, with a message for the user."""


def digest(*parts: object) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(part if isinstance(part, bytes) else repr(part).encode()).digest())
    return total.hexdigest()[:32]


def version(*files: str) -> str:
    """Stands in a key for the code that makes the result."""
    return digest(*((HERE / file).read_bytes() for file in files))


def load(key: str) -> Any:
    path = ROOT / "cache" / key
    return json.loads(gzip.decompress(path.read_bytes())) if path.exists() else None


def store(key: str, value: object) -> None:
    (ROOT / "cache").mkdir(exist_ok=True)
    # Another checkout may be reading.
    with tempfile.NamedTemporaryFile(dir=ROOT / "cache", delete=False) as file:
        file.write(gzip.compress(json.dumps(value).encode(), compresslevel=1))
    os.replace(file.name, ROOT / "cache" / key)


def cached(key: str, make: Callable[[], object]) -> Any:
    if (value := load(key)) is None:
        store(key, value := make())
    return value

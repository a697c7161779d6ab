"""Reads 8-bit 4:2:0 Y4M clips, with no code in common with the programs under test."""

from pathlib import Path
from typing import NamedTuple


class Frame(NamedTuple):
    y: bytes
    u: bytes
    v: bytes

    def nv12(self) -> bytes:
        chroma = bytearray(2 * len(self.u))
        chroma[0::2], chroma[1::2] = self.u, self.v
        return self.y + chroma

    def yuyv(self, width: int) -> bytes:
        """Each row of chroma serves two rows of luma."""
        chroma = self.nv12()[len(self.y):]
        packed = bytearray(2 * len(self.y))
        packed[0::2] = self.y
        packed[1::2] = b"".join(2 * chroma[start:start + width] for start in range(0, len(chroma), width))
        return bytes(packed)


class Clip(NamedTuple):
    width: int
    height: int
    frames: list[Frame]
    full_range: bool


def read(path: Path) -> Clip:
    with path.open("rb") as file:
        magic, *words = file.readline().decode("latin-1").split()
        tags = {word[0]: word[1:] for word in words}
        if magic != "YUV4MPEG2" or tags.get("C", "420") not in ("420", "420jpeg", "420mpeg2", "420paldv"):
            raise ValueError(f"{path} is not an 8-bit 4:2:0 Y4M clip")
        width, height = int(tags["W"]), int(tags["H"])
        luma = width * height
        frames: list[Frame] = []
        while marker := file.readline():
            frame = Frame(file.read(luma), file.read(luma // 4), file.read(luma // 4))
            if not marker.startswith(b"FRAME") or len(frame.v) < luma // 4:
                raise ValueError(f"{path}: frame {len(frames)} is damaged or cut short")
            frames.append(frame)
    if not frames:
        raise ValueError(f"{path} has no frames")
    return Clip(width, height, frames, "XCOLORRANGE=FULL" in words)

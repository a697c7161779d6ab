"""Makes the frames of an MJPEG webcam: 4:2:2 in full range, without Huffman tables."""

import ctypes
import re
from pathlib import Path

import y4m

START, END, HUFFMAN_TABLES, START_OF_SCAN = b"\xff\xd8", b"\xff\xd9", 0xC4, 0xDA
QUALITY, SAMPLING_422 = 90, 1


def stretch(plane: bytes, neutral: int, span: int, new_neutral: int) -> bytes:
    return plane.translate(bytes(min(max(round((code - neutral) * 255 / span) + new_neutral, 0), 255)
                                 for code in range(256)))


def without_tables(jpeg: bytes) -> bytes:
    header, at = START, len(START)
    while jpeg[at + 1] != START_OF_SCAN:
        following = at + 2 + int.from_bytes(jpeg[at + 2:at + 4], "big")
        if jpeg[at + 1] != HUFFMAN_TABLES:
            header += jpeg[at:following]
        at = following
    return header + jpeg[at:]


def encode(clip: y4m.Clip) -> list[bytes]:
    library = ctypes.CDLL("libturbojpeg.so.0")
    library.tjInitCompress.restype = ctypes.c_void_p
    handle, jpeg = ctypes.c_void_p(library.tjInitCompress()), ctypes.c_void_p()
    length = ctypes.c_ulong()
    frames = []
    for y, u, v in clip.frames:
        if not clip.full_range:
            y, u, v = stretch(y, 16, 219, 0), stretch(u, 128, 224, 128), stretch(v, 128, 224, 128)
        chroma, row = u + v, clip.width // 2
        planes = y + b"".join(2 * chroma[start:start + row] for start in range(0, len(chroma), row))
        if library.tjCompressFromYUV(handle, planes, clip.width, 1, clip.height, SAMPLING_422,
                                     ctypes.byref(jpeg), ctypes.byref(length), QUALITY, 0):
            raise ValueError("libturbojpeg cannot encode the clip")
        frames.append(without_tables(ctypes.string_at(jpeg, length.value)))
    return frames


def read(path: Path) -> tuple[int, int, list[bytes]]:
    """The size of a stream's first frame, and its frames as they are. They must have no thumbnails."""
    frames = re.split(b"(?=" + START + b"\xff)", path.read_bytes())[1:]
    header = re.search(b"\xff[\xc0-\xc2]\0.\x08(..)(..)", frames[0], re.DOTALL) if frames else None
    if not header:
        raise ValueError(f"{path} is not an MJPEG stream")
    return int.from_bytes(header[2], "big"), int.from_bytes(header[1], "big"), frames


def damage(frames: list[bytes], every: int) -> list[bytes]:
    """Of every so many frames, one loses its second half. Every other time, its end marker stays."""
    return [frame if number % every else frame[:len(frame) // 2] + (b"" if number // every % 2 else END)
            for number, frame in enumerate(frames, 1)]

"""Denoises a video that OpenCV can read, through ctypes. Its sides must be even.

    python3 denoise.py night noisy.mp4 clean.avi
"""

import ctypes
import sys
from collections.abc import Iterable, Iterator
from ctypes import byref, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any

import cv2
import numpy

OK, I420, BGR24 = 0, 1, 11


class Settings(ctypes.Structure):
    _fields_ = [("struct_size", c_size_t), ("config", c_char_p), ("yaml", c_char_p), ("device", c_char_p),
                ("schedule", c_char_p), ("time_stages", c_size_t)]


class Plane(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("size", c_size_t), ("fd", c_int), ("offset", c_size_t),
                ("stride", c_size_t)]


class Frame(ctypes.Structure):
    _fields_ = [("struct_size", c_size_t), ("planes", Plane * 3), ("memory", c_int), ("format", c_int),
                ("width", c_int), ("height", c_int), ("matrix", c_int), ("range", c_int), ("siting", c_int),
                ("reserved", c_int), ("timestamp_ns", c_int64), ("sequence", c_uint64), ("gain", c_double),
                ("exposure_us", c_double), ("tag", c_uint64)]


class Output(ctypes.Structure):
    _fields_ = [("struct_size", c_size_t), ("bytes", c_size_t), ("width", c_int), ("height", c_int),
                ("delay", c_size_t)]


library = ctypes.CDLL("libungrain.so.0")
library.ungrain_error.restype = c_char_p


def check(code: int) -> int:
    if code < 0:
        raise RuntimeError(library.ungrain_error().decode(errors="replace"))
    return code


def frame_of(array: Any, pixel_format: int, width: int, height: int) -> Any:
    planes = (Plane * 3)(Plane(array.ctypes.data, array.nbytes))
    return byref(Frame(ctypes.sizeof(Frame), planes, format=pixel_format, width=width, height=height))


def denoise(pictures: Iterable[Any], config: str) -> Iterator[Any]:
    """Takes and gives numpy arrays of one size, in OpenCV's BGR."""
    context, output = c_void_p(), Output(ctypes.sizeof(Output))
    check(library.ungrain_open(byref(context), byref(Settings(ctypes.sizeof(Settings), config.encode()))))

    def ready() -> Iterator[Any]:
        yuv = numpy.empty((output.height * 3 // 2, output.width), numpy.uint8)
        while check(library.ungrain_receive(context, frame_of(yuv, I420, output.width, output.height))) == OK:
            yield cv2.cvtColor(yuv, cv2.COLOR_YUV2BGR_I420)

    try:
        for picture in map(numpy.ascontiguousarray, pictures):
            height, width = picture.shape[:2]
            check(library.ungrain_describe(context, width, height, byref(output)))
            check(library.ungrain_send(context, frame_of(picture, BGR24, width, height)))
            yield from ready()
        check(library.ungrain_drain(context))
        yield from ready()
    finally:
        library.ungrain_close(context)


def read(video: Any) -> Iterator[Any]:
    while (picture := video.read()[1]) is not None:
        yield picture


def main(config: str, source: str, target: str) -> None:
    video, writer = cv2.VideoCapture(source), cv2.VideoWriter()
    if not video.isOpened():
        sys.exit(f"OpenCV cannot read {source}")
    for picture in denoise(read(video), config):
        size = picture.shape[1], picture.shape[0]
        if not (writer.isOpened() or writer.open(target, cv2.VideoWriter_fourcc(*"FFV1"),
                                                 video.get(cv2.CAP_PROP_FPS), size)):
            sys.exit(f"OpenCV cannot write {target}; name an .avi or .mkv file")
        writer.write(picture)
    writer.release()


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])

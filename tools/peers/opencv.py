"""OpenCV's denoisers on luma, on the CPU or through its OpenCL path."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from timing import RunError, per_call


class OpenCv:
    """Throws an ImportError if OpenCV is not installed."""

    def __init__(self, planes: list[bytes], width: int, gpu: bool) -> None:
        self.cv: Any = importlib.import_module("cv2")
        numpy = importlib.import_module("numpy")
        self.cv.ocl.setUseOpenCL(gpu)
        if gpu and not self.cv.ocl.useOpenCL():
            raise RunError("OpenCV finds no GPU; OPENCV_OPENCL_DEVICE chooses its device")
        self.frames = [numpy.frombuffer(plane, numpy.uint8).reshape(-1, width) for plane in planes]
        self.out = self.frames[0].copy()
        self.wait = self.cv.ocl.finish if gpu else lambda: None
        self.name = f"OpenCV {self.cv.__version__}"
        if gpu:
            self.frames = [self.cv.UMat(frame) for frame in self.frames]
            self.out = self.cv.UMat(self.out)
            self.name += f" on {self.cv.ocl.Device.getDefault().name()}"

    def nlmeans(self, patch: int, search: int) -> float:
        """The sides of the two windows."""
        return self._time(lambda frame: self.cv.fastNlMeansDenoising(frame, self.out, 8, patch, search))

    def bilateral(self) -> float:
        return self._time(lambda frame: self.cv.bilateralFilter(frame, 5, 12, 3, self.out))

    def _time(self, denoise: Callable[[Any], object]) -> float:
        return per_call(lambda number: denoise(self.frames[number % len(self.frames)]), self.wait)

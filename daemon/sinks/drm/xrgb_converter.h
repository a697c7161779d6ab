#pragma once

#include "isp/frame.h"
#include "isp/opencl/kernel.h"

namespace ungrain {

/// An XRGB8888 picture on the device. It owns nothing.
struct XrgbImage {
    Buffer* buffer = nullptr;
    Size size;
    size_t stride = 0; ///< In bytes, and a multiple of 4.
};

/// Converts frames of any size for displays that take no YUV. One thread uses it at a time.
class XrgbConverter {
public:
    explicit XrgbConverter(Device& device);

    /// Runs the kernel once and waits, since some drivers generate code at the first launch.
    void warm_up();

    /// Turns `in` clockwise by 0, 90, 180 or 270 degrees, and fits it into `out` between black bars.
    /// Every pixel of `out` is written once, and none is read.
    void enqueue(const Frame& in, const XrgbImage& out, int rotation = 0);

private:
    Device& device_;
    Program program_;
    Kernel kernel_;
};

} // namespace ungrain

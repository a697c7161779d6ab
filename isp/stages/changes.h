#pragma once

#include "isp/noise/noise.h"
#include "isp/opencl/buffer.h"
#include "isp/opencl/kernel.h"

namespace ungrain {

/// Finds repeated frames and cuts (kernels/changes.cl).
class ChangeFinder {
public:
    ChangeFinder(Queue& queue, Size size);

    /// Records whether `frame` differs from the one passed in the previous call.
    void compare(Queue& queue, const Frame& frame);
    /// Clears what compare() has recorded.
    void begin(Queue& queue) { result_.clear(queue); }
    /// Decides whether the frame is a repeat, from compare()'s result, or a cut, from how well `luma` matches
    /// `history`. With `forget`, the frame never counts as a repeat.
    void conclude(Queue& queue, const Plane& luma, const Noise::Arguments& strength, const Buffer& history,
                  const Buffer& vectors, int spacing, bool forget);

    /// Holds a Changes struct (kernels/sizes.h).
    const Buffer& result() const { return result_; }

private:
    Size size_;
    Program program_;
    Kernel compare_, conclude_;
    Buffer luma_sums_, chroma_sums_, result_;
};

} // namespace ungrain

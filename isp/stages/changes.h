#pragma once

#include "isp/noise/noise.h"
#include "isp/opencl/buffer.h"
#include "isp/opencl/kernel.h"

namespace ungrain {

/// Finds repeated frames and cuts (kernels/changes.cl).
class ChangeFinder {
public:
    ChangeFinder(Queue& queue, Size size);

    /// Notes whether a frame differs from the one that it was given last.
    void compare(Queue& queue, const Frame& frame);
    /// Drops what has been noted.
    void begin(Queue& queue) { result_.clear(queue); }
    /// Decides, from the notes and from how `luma` lies to a history. With `forget` it is no repeat.
    void conclude(Queue& queue, const Plane& luma, const Noise::Arguments& strength, const Buffer& history,
                  const Buffer& vectors, int spacing, bool forget);

    /// A Changes of kernels/sizes.h.
    const Buffer& result() const { return result_; }

private:
    Size size_;
    Program program_;
    Kernel compare_, conclude_;
    Buffer luma_sums_, chroma_sums_, result_;
};

} // namespace ungrain

#pragma once

#include <array>

#include "isp/opencl/buffer.h"
#include "isp/opencl/kernel.h"

namespace ungrain {

/// The size of a plane of history (kernels/history.cl) with this many values in a row.
size_t history_bytes(Size values);

/// Finds where each part of a frame was in the history of its luma (kernels/motion.cl).
class MotionSearch {
public:
    /// `spacing` is that of the vectors: 16 or 8 samples.
    MotionSearch(Device& device, Size size, int spacing);

    /// Takes in the next frame. Without a history, it starts afresh and all vectors are zero.
    void enqueue(Queue& queue, const Plane& luma, const Buffer* history);

    /// Pairs of 16-bit integers, in sixteenths of a sample, for grid() points.
    const Buffer& vectors() const { return vectors_[now_]; }
    Size grid() const;

private:
    Size size_;
    Size thumb_size_;
    int spacing_;
    Program program_;
    Kernel thumbnail_;
    Kernel search_;
    /// Of this frame and of the last.
    std::array<Buffer, 2> thumbs_;
    std::array<Buffer, 2> thumb_vectors_;
    std::array<Buffer, 2> vectors_;
    int now_ = 0;
};

} // namespace ungrain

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
    /// `spacing` is the distance between motion vectors: 16 or 8 samples.
    MotionSearch(Device& device, Size size, int spacing);

    /// Takes in the next frame. Without a history, it starts afresh and all vectors are zero.
    void enqueue(Queue& queue, const Plane& luma, const Buffer* history);

    /// Makes the next coarse search compare against `luma` instead of the previous frame.
    void compare_with(Queue& queue, const Plane& luma);

    /// Pairs of 16-bit integers, in sixteenths of a sample, for grid() points.
    const Buffer& vectors() const { return fine_.vectors; }
    Size grid() const;

private:
    /// The search at one size. Both buffers are kept from frame to frame.
    struct Level {
        Level(Device& device, Size of, int vector_spacing);

        Size size;
        int spacing;
        Size grid;
        Buffer findings; ///< See kernels/consensus.cl.
        Buffer vectors;
    };

    void search(Queue& queue, Level& level, const Plane& luma, const Buffer& before);

    Program program_;
    Kernel thumbnail_;
    Kernel search_;
    Kernel settle_;
    Level coarse_;
    Level fine_;
    /// Thumbnails of the current and the previous frame.
    std::array<Buffer, 2> thumbs_;
    int now_ = 0;
};

} // namespace ungrain

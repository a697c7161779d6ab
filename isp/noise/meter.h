#pragma once

#include <tuple>

#include "isp/opencl/buffer.h"
#include "isp/opencl/kernel.h"

namespace ungrain {

/// For kernels that work through lists, which are tiles of one row.
Schedule list_schedule(Schedule schedule);

/// Measures the noise of a sequence of frames (kernels/meter.cl).
class NoiseMeter {
public:
    /// The factor by which the local sigma exceeds the noise curve at each measured block, and the sizes of
    /// the luma and chroma block grids.
    using Factors = std::tuple<const Buffer&, Size, Size>;

    NoiseMeter(Queue& queue, Size size);

    /// Updates `result`, a FrameNoise. A `fresh` frame is unrelated to the previous ones.
    void enqueue(Queue& queue, const Frame& frame, bool fresh, const Buffer& result);
    Factors factors() const { return {factors_, luma_grid_, chroma_grid_}; }

private:
    Size luma_grid_;
    Size chroma_grid_;
    size_t count_; ///< The number of blocks, at least 1.
    int turn_ = 0;
    Program program_;
    Kernel measure_, pool_, judge_, fit_, weigh_, spread_;
    Buffer first_, second_; ///< The networks.
    Buffer samples_, blocks_, states_, factors_;
};

} // namespace ungrain

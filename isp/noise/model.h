#pragma once

#include <array>
#include <optional>

#include "isp/noise/noise.h"
#include "isp/noise/profile.h"
#include "isp/opencl/buffer.h"
#include "isp/opencl/kernel.h"

namespace ungrain {

/// A copy of a frame's noise, for as long as the frame waits.
class StoredNoise {
public:
    StoredNoise(Device& device, Size size);

    void store(Queue& queue, const Noise& noise);
    Noise noise() const { return {size_, &bands_, &luma_map_, &chroma_map_}; }

private:
    Size size_;
    Buffer bands_, luma_map_, chroma_map_;
};

/// Describes the noise of a chain's frames. All of it stays on the device, so the queue never waits.
class NoiseModel {
public:
    NoiseModel(Queue& queue, NoiseConfig config, Size size);

    /// Queues the description of the next frame.
    Noise describe(Queue& queue, const Frame& frame);
    /// What a stage leaves of `noise`. It is valid until the next call but one.
    Noise pass_on(Queue& queue, const Noise& noise, const NoiseEffect& effect);
    /// For kernels whose strengths are all in code values. It costs nothing, and means nothing.
    Noise unused() const { return {size_, &bands_, &luma_map_, &chroma_map_}; }

    Noise warm_up(Queue& queue, const Frame& frame);
    void reset() { frames_ = 0; }
    /// Waits for the last description.
    FrameNoise read() const;

private:
    struct Kernels {
        explicit Kernels(Device& device);

        Program program;
        Kernel measure, fit, assume, draw_maps, pass_on;
    };

    void measure(Queue& queue, const Frame& frame);
    FrameNoise configured(double gain) const;

    Device& device_;
    NoiseConfig config_;
    Size size_;
    Size luma_grid_;
    Size chroma_grid_;
    int frames_ = 0; ///< Measured since the last reset, up to 2.
    std::optional<Kernels> kernels_;
    Buffer samples_;
    Buffer blocks_;
    Buffer bands_;
    Buffer luma_map_;
    Buffer chroma_map_;
    std::array<Buffer, 2> passed_on_;
};

} // namespace ungrain

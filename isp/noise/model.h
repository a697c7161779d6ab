#pragma once

#include <array>
#include <optional>
#include <span>

#include "isp/noise/meter.h"
#include "isp/noise/noise.h"
#include "isp/noise/profile.h"
#include "isp/opencl/buffer.h"
#include "isp/opencl/kernel.h"

namespace ungrain {

/// A copy of a frame's noise description, kept while the frame waits in a section.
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

    /// Queues the work that describes the next frame's noise. `ahead` holds any later frames that are already
    /// available.
    Noise describe(Queue& queue, const Frame& frame, std::span<const Frame> ahead = {});
    /// Describes the noise that remains after a stage. The result is overwritten by the second call after
    /// this one.
    Noise pass_on(Queue& queue, const Noise& noise, const NoiseEffect& effect);
    /// A placeholder for kernels whose strengths are all in code values. It queues no work, and its contents
    /// are meaningless.
    Noise unused() const { return {size_, &bands_, &luma_map_, &chroma_map_}; }

    Noise warm_up(Queue& queue, const Frame& frame);
    void reset() { fresh_ = true; }
    /// Waits for the last description.
    FrameNoise read() const;

private:
    struct Kernels {
        explicit Kernels(Device& device);

        Program program;
        Kernel assume, draw_maps, pass_on;
    };

    FrameNoise configured(double gain) const;

    Device& device_;
    NoiseConfig config_;
    Size size_;
    bool fresh_ = true; ///< Nothing has been measured since the last reset.
    std::optional<Kernels> kernels_;
    std::optional<NoiseMeter> meter_;
    Buffer bands_;
    Buffer luma_map_;
    Buffer chroma_map_;
    std::array<Buffer, 2> passed_on_;
};

} // namespace ungrain

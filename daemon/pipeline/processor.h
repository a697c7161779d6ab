#pragma once

#include <chrono>
#include <optional>
#include <span>

#include "daemon/pipeline/sink.h"
#include "daemon/pipeline/source.h"
#include "isp/chain.h"
#include "isp/frame_copier.h"
#include "isp/opencl/buffer.h"

namespace ungrain {

/// Takes frames of one size through a chain and into the sinks' buffers, with the fewest copies.
/// The worker owns it.
class Processor {
public:
    struct Outcome {
        FrameInfo info;                     ///< What the source knew of the frame.
        std::chrono::nanoseconds waiting{}; ///< CPU time spent in waiting for the device. Some drivers spin.
    };

    /// Compiles and warms up every kernel. `outputs` is the most that process() will be given.
    Processor(Device& device, const ChainConfig& config, Size size, size_t outputs);

    Size size() const { return size_; }
    std::vector<Chain::Cost> costs() const { return chain_.costs(); }

    /// The device is done with every buffer when this returns or throws. Empty leases are skipped.
    Outcome process(InputBuffer& input, std::span<const Lease<OutputBuffer>> outputs);

private:
    void enqueue(const Frame& in, std::span<const Lease<OutputBuffer>> outputs);
    const Frame& choose_target(std::span<const Lease<OutputBuffer>> outputs) const;

    Device& device_;
    Size size_;
    Chain chain_;
    std::optional<FrameCopier> copier_;
    /// Takes the picture when no sink has a buffer that suits.
    Buffer spare_;
    Frame spare_frame_;
};

} // namespace ungrain

#pragma once

#include <span>

#include "daemon/pipeline/sink.h"
#include "daemon/pipeline/source.h"
#include "isp/chain.h"
#include "isp/frame_copier.h"
#include "isp/scratch_frame.h"
#include "media/preview.h"

namespace ungrain {

/// Takes frames of one size through a chain and into the sinks' buffers, with the fewest copies.
/// The worker owns it.
class Processor {
public:
    using Buffers = std::span<const Lease<OutputBuffer>>;

    /// Compiles and warms up every kernel.
    Processor(Device& device, const ChainConfig& config, const Format& format);

    bool takes(const Format& format) const { return format.size == chain_.size() && format.input == input_; }
    Chain& chain() { return chain_; }
    /// Call this after the chain was rebuilt.
    void allocate();

    // These only queue the work, so the buffers stay in use until the device has finished, even if they
    // throw. They skip empty leases, and return what the source knew of the frame.

    /// `copies` get the input too. With `keep`, the input is still at hand when its result is taken.
    FrameInfo feed(InputBuffer& input, Preview preview, Buffers copies, bool keep);
    /// The chain must be ready. `befores` get the aligned input, and `afters` the result without a preview;
    /// both must be empty leases unless has_next_input().
    FrameInfo take(Buffers outputs, Buffers befores, Buffers afters);
    /// Of the frame that take() gives next.
    const FrameInfo& next_info() const { return pending_.front().input.info; }
    bool has_next_input() const { return pending_.front().kept; }

private:
    /// A frame that is in the chain.
    struct Pending {
        Clock::time_point captured;
        Preview preview = Preview::Off;
        bool kept = false; ///< Whether `input` still has its pixels when the result is taken.
        Frame input;       ///< For a preview or a pair.
        std::unique_ptr<ScratchFrame> storage; ///< Only if that comes after the source has its buffer back.
    };

    void deliver(const Frame& picture, Buffers buffers, const Frame* holder);
    const Frame& choose_target(Buffers outputs, bool paired) const;

    Device& device_;
    PixelFormat input_;
    Chain chain_;
    FrameCopier copier_;
    std::optional<Aligner> aligner_;
    /// Takes the picture when no sink has a buffer that suits.
    std::optional<ScratchFrame> spare_;
    Frame spare_frame_;
    std::vector<Pending> pending_; ///< Oldest first.
};

} // namespace ungrain

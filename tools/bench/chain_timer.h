#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "isp/chain.h"
#include "isp/opencl/buffer.h"
#include "media/clip/format.h"

namespace ungrain::bench {

/// How often a time is taken, for its median.
inline constexpr int kRounds = 5;

/// A few consecutive frames to time a chain on.
struct FrameLoop {
    ClipFormat format;
    std::deque<SharedBuffer> frames;
    std::optional<double> gain; ///< At which curves and noise profiles are read.
};

/// A chain with a loop of frames going through it, and a stopwatch.
class ChainTimer {
public:
    /// Queues the work on one frame.
    using Step = std::function<void(SharedBuffer& in)>;

    /// Builds the chain in the device's present schedule. The loop must outlive this.
    ChainTimer(Device& device, const ChainConfig& config, FrameLoop& loop);

    /// Gives `step` the next frames, back to back, and returns the milliseconds a frame.
    double time(int frames, const Step& step);
    /// The same, kRounds times.
    std::vector<double> time_rounds(int frames, const Step& step);
    /// The chain, on a frame that is on the device.
    Step filter();
    /// The chain, from the host's memory into picture().
    Step round_trip();

    Chain& chain() { return chain_; }
    Frame source(SharedBuffer& in) const;
    Frame target() const;
    /// As packed NV12.
    std::span<const uint8_t> picture() const { return out_.memory(); }
    /// The device memory that the chain has taken so far.
    size_t chain_bytes() const { return device_.buffer_bytes() - other_bytes_; }

private:
    SharedBuffer& next_frame();

    Device& device_;
    FrameLoop& loop_;
    Layout layout_;
    SharedBuffer out_;
    size_t other_bytes_;
    Chain chain_;
    uint64_t sequence_ = 0;
};

/// How many frames of `ms` each make a round that is long enough to time.
int frames_in_round(double ms);
double median(std::vector<double> values);

} // namespace ungrain::bench

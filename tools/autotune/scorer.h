#pragma once

#include <deque>

#include "isp/chain.h"
#include "tools/autotune/search.h"
#include "tools/autotune/take.h"

namespace ungrain::autotune {

/// Runs stages over a take, and compares the result with the clean frames. Stages that do not denoise are
/// left out. The last three eighths of the frames are held out, or every other stripe of a single frame.
class Scorer {
public:
    /// The take has at least one frame of at least kLeastSide a side, and outlives this.
    Scorer(Device& device, const Take& take, const ChainConfig& start);

    static constexpr int kLeastSide = 16;

    Quality tuning(const Stages& stages) { return score(stages, tuning_, 0); }
    Quality held_out(const Stages& stages) { return score(stages, held_out_, 1); }
    /// Of the held-out part as it came.
    Quality unfiltered() { return held_out({}); }
    size_t held_out_frames() const { return held_out_.frames.size() - held_out_.unscored; }

private:
    struct Pass {
        std::vector<size_t> frames;
        size_t unscored = 0; ///< The first few only build up history.
    };

    void use(const Stages& stages);
    std::span<const uint8_t> filter(const Pass& pass, size_t& fed);
    Quality score(const Stages& stages, const Pass& pass, int stripe);

    Device& device_;
    const Take& take_;
    std::deque<SharedBuffer> noisy_;
    SharedBuffer out_;
    Chain chain_;
    Pass tuning_;
    Pass held_out_;
};

} // namespace ungrain::autotune

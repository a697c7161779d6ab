#pragma once

#include <string>
#include <vector>

#include "daemon/clock.h"
#include "isp/chain.h"

namespace ungrain {

/// Times the stages of one chain on a sample of its frames, because timing stalls some drivers after each
/// kernel. The worker owns it.
class StageTimer {
public:
    /// Turns the chain's timing on or off for the frame that starts now.
    void start_frame(Chain& chain, Clock::time_point now);
    /// Call this after each frame. Gives the chain's costs, counting each frame as the last timed one.
    void estimate(const Chain& chain, std::vector<Chain::Cost>& costs);

private:
    struct Row {
        std::string id;
        uint64_t measured = 0, last = 0, estimated = 0; ///< Nanoseconds.
    };

    std::vector<Row> rows_;
    uint64_t frames_ = 0;
    bool timed_ = false;
    Clock::time_point last_timed_;
};

} // namespace ungrain

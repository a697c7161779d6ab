#pragma once

#include <chrono>
#include <ctime>
#include <string>
#include <vector>

#include "daemon/clock.h"
#include "isp/chain.h"

namespace ungrain {

/// Where the time of some frames has gone.
struct Profile {
    uint64_t generation = 0; ///< Counts the chains that have been built.
    uint64_t frames = 0;
    std::chrono::nanoseconds elapsed{};  ///< With a frame in work. Overlaps count once.
    std::chrono::nanoseconds own_work{}; ///< The worker's CPU time, except in waiting for the device.
    std::vector<Chain::Cost> costs;
};

/// The CPU time that the calling thread has used.
inline std::chrono::nanoseconds thread_time()
{
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

/// Times the stages of one chain on a sample of its frames, because timing stalls some drivers after each
/// kernel. The worker owns it.
class StageTimer {
public:
    /// Whether a frame that starts now is timed.
    bool due(Clock::time_point now) const;
    /// Turns the chain's timing on or off for the frame that starts now.
    void start_frame(Chain& chain, Clock::time_point now);
    /// Call this after each frame, and before the next starts if either is timed. Gives the chain's costs,
    /// counting each frame as the last timed one.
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

#pragma once

#include <algorithm>

#include "daemon/clock.h"
#include "daemon/sinks/stream/streaming.h"

namespace ungrain {

/// A feed, and the watch for a stall of it.
class WatchedFeed {
public:
    static constexpr std::chrono::milliseconds kLookEvery{100};
    static constexpr std::chrono::seconds kLongestStall{5};

    /// A `patient` one may wait for its reader as long as that takes.
    explicit WatchedFeed(std::unique_ptr<Feed> feed, bool patient = false)
        : feed_(std::move(feed)), patient_(patient)
    {
    }

    Feed& feed() const { return *feed_; }
    const Feed::Progress& progress() const { return progress_; }

    void end()
    {
        feed_->end();
        ending_ = true;
    }

    /// Call it at least every kLookEvery. Throws an Error if the feed has failed or stalled.
    const Feed::Progress& look(Clock::time_point now = Clock::now())
    {
        // An encoder that has taken so many frames without giving one is not merely looking ahead.
        constexpr uint64_t kMostSwallowed = 8;
        const uint64_t done = progress_.done;
        progress_ = feed_->poll();
        if (progress_.done != done)
            given_when_done_ = progress_.given;
        const bool owes = !progress_.hungry || ending_ || progress_.given - given_when_done_ > kMostSwallowed;
        // Time in which nobody looked does not count, since the whole process may have been stopped.
        stalled_ += std::min<Clock::duration>(now - std::exchange(looked_, now), 2 * kLookEvery);
        if (!owes || progress_.done != done || progress_.ended || patient_)
            stalled_ = {};
        if (stalled_ > kLongestStall)
            throw Error("it has stalled for " + std::to_string(kLongestStall.count()) + " s");
        return progress_;
    }

private:
    std::unique_ptr<Feed> feed_;
    bool patient_;
    bool ending_ = false;
    Feed::Progress progress_;
    uint64_t given_when_done_ = 0;
    Clock::time_point looked_ = Clock::now();
    Clock::duration stalled_{};
};

} // namespace ungrain

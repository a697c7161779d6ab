#pragma once

#include <algorithm>
#include <utility>

#include "daemon/clock.h"

namespace ungrain {

/// When to try again after an error, and which changes are worth a line in the log. A sink that keeps
/// failing soon after it resumes is in one long outage.
class Outage {
public:
    static constexpr std::chrono::seconds kFirstDelay{1};
    static constexpr std::chrono::seconds kLongestDelay{30};
    static constexpr std::chrono::seconds kSteady{60};

    /// Whether the last attempt failed.
    bool active() const { return active_; }
    bool waiting(Clock::time_point now) const { return active_ && now < retry_; }
    /// The cause is plainly still there, and looking for it is cheap.
    void postpone(Clock::time_point now) { retry_ = now + kFirstDelay; }

    /// Returns whether the change should be logged.
    bool fail(Clock::time_point now)
    {
        const bool recent = delay_.count() != 0 && now - retry_ < kSteady;
        if (!active_)
            relapsed_ = recent;
        delay_ = recent ? std::min(2 * delay_, kLongestDelay) : kFirstDelay;
        retry_ = now + delay_;
        active_ = true;
        return !std::exchange(reported_, true);
    }

    /// Returns whether the change should be logged.
    bool succeed(Clock::time_point now)
    {
        active_ = false;
        if (relapsed_ && now - retry_ < kSteady)
            return false;
        return std::exchange(reported_, false);
    }

private:
    Clock::time_point retry_;
    std::chrono::seconds delay_{0};
    bool active_ = false;
    bool relapsed_ = false;
    bool reported_ = false;
};

} // namespace ungrain

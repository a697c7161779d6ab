#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "media/clip/format.h"

namespace ungrain {

/// Picks the frame nearest to each tick of a slower clock. The ticks count from the first frame, so they do
/// not drift, and a gap is not made up for.
class Thinner {
public:
    explicit Thinner(Ratio rate) : period_ns_(1e9 / rate.value()) {}

    bool keeps(int64_t timestamp_ns)
    {
        const std::optional<int64_t> before = std::exchange(last_ns_, timestamp_ns);
        if (!before || timestamp_ns <= *before) { // A looped recording goes back in time.
            origin_ns_ = timestamp_ns;
            tick_ = 0;
            return true;
        }
        // A frame may be half an interval early, so that jitter does not pass its tick on to the next.
        const auto interval = static_cast<double>(timestamp_ns - *before);
        const double early = std::min(interval, period_ns_) / 2;
        const double tick = std::floor((static_cast<double>(timestamp_ns - origin_ns_) + early) / period_ns_);
        if (tick <= tick_)
            return false;
        // Near the source's rate, jitter can jump over a tick. The next frame makes up for that one.
        tick_ = interval < 1.5 * period_ns_ ? std::max(tick_ + 1, tick - 1) : tick;
        return true;
    }

private:
    double period_ns_;
    int64_t origin_ns_ = 0;
    std::optional<int64_t> last_ns_;
    double tick_ = 0; ///< The last that has had its frame.
};

} // namespace ungrain

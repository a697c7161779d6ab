#include "daemon/pipeline/profile.h"

#include <algorithm>
#include <utility>

namespace ungrain {
namespace {

/// A prime, so that the sample does not stay in phase with work that is done every few frames.
constexpr uint64_t kPeriodFrames = 17;
/// The first frames find the caches cold, so their times are not representative.
constexpr uint64_t kFirstFrames = 3;
constexpr std::chrono::seconds kLongestGap{2};

} // namespace

bool StageTimer::due(Clock::time_point now) const
{
    return frames_ < kFirstFrames || frames_ % kPeriodFrames == 0 || now - last_timed_ > kLongestGap;
}

void StageTimer::start_frame(Chain& chain, Clock::time_point now)
{
    timed_ = due(now);
    ++frames_;
    if (timed_)
        last_timed_ = now;
    chain.set_timing(timed_);
}

void StageTimer::estimate(const Chain& chain, std::vector<Chain::Cost>& costs)
{
    chain.costs(costs);
    for (auto& [id, meter] : costs) {
        const auto found = std::ranges::find(rows_, id, &Row::id);
        Row& row = found == rows_.end() ? rows_.emplace_back(Row{id}) : *found;
        if (timed_)
            row.last = meter.nanoseconds - std::exchange(row.measured, meter.nanoseconds);
        row.estimated += row.last;
        meter.nanoseconds = row.estimated;
    }
}

} // namespace ungrain

#include "media/clip/rate_meter.h"

#include <algorithm>
#include <cmath>

namespace ungrain {

void RateMeter::add(int64_t timestamp_ns)
{
    if (last_ && timestamp_ns > *last_)
        seconds_[count_++ % kWindow] = static_cast<double>(timestamp_ns - *last_) / 1e9;
    last_ = timestamp_ns;
}

std::optional<Ratio> RateMeter::rate() const
{
    if (count_ == 0)
        return std::nullopt;
    // A dropped frame doubles an interval, and does lower the rate. A much longer one is a pause.
    constexpr double kPause = 2.5;
    auto sorted = seconds_;
    const size_t known = std::min(count_, kWindow);
    std::partial_sort(sorted.begin(), sorted.begin() + known, sorted.begin() + known);
    double sum = 0;
    size_t used = 0;
    while (used < known && sorted[used] <= kPause * sorted[known / 2])
        sum += sorted[used++];
    const double fps = std::clamp(static_cast<double>(used) / sum, kMinFps, kMaxFps);
    return frame_rate(std::abs(fps - std::round(fps)) < fps / 100 ? std::round(fps) : fps);
}

} // namespace ungrain

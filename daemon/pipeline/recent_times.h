#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "daemon/clock.h"

namespace ungrain {

struct Percentiles {
    double median_ms = 0;
    double p99_ms = 0;
};

/// The last few hundred time measurements. It allocates nothing.
class RecentTimes {
public:
    void add(Clock::duration time) { times_[count_++ % times_.size()] = time; }

    std::optional<Percentiles> percentiles() const
    {
        const auto size = static_cast<size_t>(std::min<uint64_t>(count_, times_.size()));
        if (size == 0)
            return std::nullopt;
        auto sorted = times_;
        std::sort(sorted.begin(), sorted.begin() + size);
        return Percentiles{to_ms(sorted[size / 2]), to_ms(sorted[size * 99 / 100])};
    }

private:
    std::array<Clock::duration, 500> times_{};
    uint64_t count_ = 0;
};

} // namespace ungrain

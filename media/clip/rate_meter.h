#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "media/clip/format.h"

namespace ungrain {

/// Finds the frame rate of a camera that states none, from its latest timestamps. It never allocates.
class RateMeter {
public:
    static constexpr size_t kWindow = 32;

    void add(int64_t timestamp_ns);
    /// How many intervals between frames it has seen.
    size_t count() const { return count_; }
    /// Leaves pauses out, and rounds to an integer if that is within 1 %. Empty before the second frame.
    std::optional<Ratio> rate() const;

private:
    std::optional<int64_t> last_;
    std::array<double, kWindow> seconds_{};
    size_t count_ = 0;
};

} // namespace ungrain

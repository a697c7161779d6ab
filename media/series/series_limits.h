#pragma once

#include <cstdint>
#include <optional>

namespace ungrain {

/// When a Series cuts a segment, and how much of it is kept. base/units.h parses the values.
struct SeriesLimits {
    std::optional<double> segment_time; ///< Seconds.
    std::optional<uint64_t> segment_size;
    std::optional<uint64_t> max_size; ///< Of all members together.

    bool any() const { return segment_time || segment_size || max_size; }
    /// The size at which to cut: segment_size, or else a part of max_size.
    std::optional<uint64_t> cut_size() const;
    /// Throws a ConfigError if the limits contradict each other, or are too small for frames of this size.
    void check(uint64_t frame_bytes = 0) const;

    bool operator==(const SeriesLimits&) const = default;
};

} // namespace ungrain

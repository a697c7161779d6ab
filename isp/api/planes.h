#pragma once

#include <array>
#include <span>

#include <ungrain/ungrain.h>

#include "isp/frame.h"

namespace ungrain::api {

// All of these throw a UsageError for a value that the caller got wrong.

Size checked_size(int width, int height);
PixelFormat checked_format(int format);

/// Where a caller's picture lies. Every plane has its stride and offset, and fits its memory.
struct CallerPlanes {
    CallerPlanes() = default;
    explicit CallerPlanes(const UngrainFrame& frame);

    int count() const { return packed.plane_count(); }
    /// From the plane's first byte to its last.
    size_t span(int plane) const;
    /// Between host planes and memory that is laid out as `packed`.
    void copy_to(std::span<uint8_t> memory) const;
    void copy_from(std::span<const uint8_t> memory) const;

    Layout packed; ///< The same picture without padding.
    bool on_host = true;
    bool lent = false; ///< Host memory on which kernels may work.
    std::array<UngrainPlane, 3> planes{};
};

} // namespace ungrain::api

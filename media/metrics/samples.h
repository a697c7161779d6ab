#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "isp/frame.h"
#include "isp/pixel_format.h"

namespace ungrain {

/// One plane in the host's memory. It owns nothing.
struct Samples {
    const uint8_t* data;
    Size size;
    size_t stride;
    size_t step = 1; ///< 2 for interleaved chroma.

    int at(int x, int y) const { return data[y * stride + x * step]; }
};

/// Y, U and V.
using HostPicture = std::array<Samples, 3>;

/// The 4:2:0 picture that `layout` describes in `memory`, which holds at least layout.bytes().
inline HostPicture host_picture(const Layout& layout, std::span<const uint8_t> memory)
{
    const auto component = [&](size_t index, Size size) {
        const auto [plane, offset, step] = info_of(layout.format).components[index];
        const Extent extent = layout.extent(plane);
        return Samples{&memory[extent.offset + offset], size, extent.stride, static_cast<size_t>(step)};
    };
    return {component(0, layout.size), component(1, layout.size.half()), component(2, layout.size.half())};
}

} // namespace ungrain

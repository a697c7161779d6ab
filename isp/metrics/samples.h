#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "isp/frame.h"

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

/// The picture that `layout` describes in `memory`, which holds at least layout.bytes().
inline HostPicture host_picture(const Layout& layout, std::span<const uint8_t> memory)
{
    const bool interleaved = layout.format == PixelFormat::Nv12;
    const Samples u{&memory[layout.chroma_offset], layout.size.half(), layout.chroma_stride,
                    interleaved ? 2U : 1U};
    Samples v = u;
    v.data += interleaved ? 1 : u.stride * u.size.height;
    return {Samples{memory.data(), layout.size, layout.luma_stride}, u, v};
}

} // namespace ungrain

#pragma once

#include <cmath>
#include <functional>

#include "isp/pixel_format.h"
#include "media/clip/reader.h"
#include "tests/support/scratch.h"

namespace ungrain::test {

inline std::span<uint8_t> bytes(std::string& text)
{
    return {reinterpret_cast<uint8_t*>(text.data()), text.size()};
}

inline std::vector<std::string> read_all(ClipReader& reader)
{
    std::vector<std::string> frames;
    for (std::string frame(reader.format().layout.bytes(), 0); reader.read(bytes(frame));)
        frames.push_back(frame);
    return frames;
}

/// The value of a component at a pixel of a frame.
using Painter = std::function<int(int frame, int component, int x, int y)>;

/// Something like a camera's picture: shapes that drift, and some noise.
inline int drifting_shapes(int frame, int component, int x, int y)
{
    const double shape = std::sin((x + frame) / 9.0 + component) * std::cos(y / 7.0 + x / 31.0);
    const unsigned hash = (x * 7919U + y * 104729U + frame * 1299709U) * 2654435761U;
    return 120 + static_cast<int>(shape * (component == 0 ? 80 : 30)) +
           static_cast<int>((hash ^ hash >> 15) % 9);
}

/// Raw frames, whose padding is 0. Chroma is painted at the first pixel that it covers.
inline std::string paint(const Layout& layout, int frames, const Painter& painter = drifting_shapes)
{
    const FormatInfo& info = info_of(layout.format);
    std::string clip(layout.bytes() * frames, 0);
    for (int component = 0; component < (info.sampling == Sampling::Mono ? 1 : 3); ++component) {
        const auto [plane, offset, step] = info.components[component];
        const Extent extent = layout.extent(plane);
        const int across = component > 0 && info.sampling != Sampling::Rgb ? 2 : 1;
        const int down = component > 0 && info.sampling == Sampling::Yuv420 ? 2 : 1;
        for (int frame = 0; frame < frames; ++frame) {
            char* first = &clip[frame * layout.bytes() + extent.offset + offset];
            for (int y = 0; y < layout.size.height; y += down)
                for (int x = 0; x < layout.size.width; x += across)
                    first[y / down * extent.stride + x / across * step] =
                        static_cast<char>(painter(frame, component, x, y));
        }
    }
    return clip;
}

} // namespace ungrain::test

#include "isp/pixel_format.h"

#include <algorithm>

#include "base/text.h"

namespace ungrain {
namespace {

using enum PixelFormat;
using enum Sampling;

// libcamera names RGB by the bits of a little-endian word, and all others by the order in memory.
constexpr std::array<FormatInfo, 14> kFormats{{
    {Nv12, {"nv12"}, Yuv420, 2, {{{0, 0, 1}, {1, 0, 2}, {1, 1, 2}}}},
    {I420, {"i420", "yuv420p", "yuv420", "yu12", "iyuv"}, Yuv420, 3, {{{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}}},
    {Nv21, {"nv21"}, Yuv420, 2, {{{0, 0, 1}, {1, 1, 2}, {1, 0, 2}}}},
    {Yv12, {"yv12", "yvu420"}, Yuv420, 3, {{{0, 0, 1}, {2, 0, 1}, {1, 0, 1}}}},
    {Nv16, {"nv16"}, Yuv422, 2, {{{0, 0, 1}, {1, 0, 2}, {1, 1, 2}}}},
    {I422, {"i422", "yuv422p", "yuv422", "y42b", "422p"}, Yuv422, 3, {{{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}}},
    {Yuyv, {"yuyv", "yuyv422", "yuy2"}, Yuv422, 1, {{{0, 0, 2}, {0, 1, 4}, {0, 3, 4}}}},
    {Yvyu, {"yvyu", "yvyu422"}, Yuv422, 1, {{{0, 0, 2}, {0, 3, 4}, {0, 1, 4}}}},
    {Uyvy, {"uyvy", "uyvy422"}, Yuv422, 1, {{{0, 1, 2}, {0, 0, 4}, {0, 2, 4}}}},
    {Grey, {"grey", "gray", "gray8", "mono", "y8", "r8"}, Mono, 1, {{{0, 0, 1}, {0, 0, 1}, {0, 0, 1}}}},
    {Rgb24, {"rgb24", "rgb", "bgr888"}, Rgb, 1, {{{0, 0, 3}, {0, 1, 3}, {0, 2, 3}}}},
    {Bgr24, {"bgr24", "bgr", "rgb888"}, Rgb, 1, {{{0, 2, 3}, {0, 1, 3}, {0, 0, 3}}}},
    {Rgbx, {"rgbx", "rgb0", "rgba", "xbgr8888", "abgr8888"}, Rgb, 1, {{{0, 0, 4}, {0, 1, 4}, {0, 2, 4}}}},
    {Bgrx, {"bgrx", "bgr0", "bgra", "xrgb8888", "argb8888"}, Rgb, 1, {{{0, 2, 4}, {0, 1, 4}, {0, 0, 4}}}},
}};

} // namespace

std::span<const FormatInfo> pixel_formats()
{
    return kFormats;
}

const FormatInfo& info_of(PixelFormat format)
{
    return kFormats.at(static_cast<size_t>(format));
}

std::optional<PixelFormat> parse_pixel_format(std::string_view name)
{
    const std::string wanted = lower_case(name);
    for (const FormatInfo& info : kFormats)
        for (const std::string_view known : info.names)
            if (!known.empty() && known == wanted)
                return info.format;
    return std::nullopt;
}

std::string pixel_format_names()
{
    std::string names;
    for (const FormatInfo& info : kFormats)
        names.append(names.empty() ? "" : ", ").append(info.names[0]);
    return names;
}

} // namespace ungrain

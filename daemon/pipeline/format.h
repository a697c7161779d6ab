#pragma once

#include "isp/pixel_format.h"
#include "media/clip/format.h"

namespace ungrain {

/// What stays the same from one frame of a source to the next.
struct Format {
    Size size;
    ColorSpace color;
    std::optional<Ratio> rate;
    std::optional<Ratio> pixel_aspect; ///< It only passes through to file headers.
    Siting siting = Siting::Center;
    PixelFormat input = PixelFormat::Nv12; ///< Of the source's buffers.
    bool mjpeg = false;                    ///< Whether the source decodes its frames into those.

    static Format of(const ClipFormat& clip)
    {
        return {clip.layout.size, clip.color, clip.rate, clip.pixel_aspect, clip.siting, clip.layout.format};
    }
    std::string_view input_name() const { return mjpeg ? "mjpeg" : to_string(input); }
    Format resized(Size to) const
    {
        Format result = *this;
        result.size = to;
        return result;
    }
    ClipFormat packed(PixelFormat format) const
    {
        return {Layout::packed(format, size), color, rate, pixel_aspect, siting};
    }
    bool operator==(const Format&) const = default;
};

} // namespace ungrain

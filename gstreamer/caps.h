#pragma once

#include <functional>
#include <optional>

#include <gst/video/video.h>

namespace ungrain::element {

struct Size {
    int width, height;
    bool operator==(const Size&) const = default;
};

/// What the chain makes of an input's size. Nothing if it cannot take that size.
using Resize = std::function<std::optional<Size>(Size)>;

// The caller owns the caps that these return.

GstCaps* all_input_caps();
GstCaps* all_output_caps();
/// What can come out for such input, the cheapest first.
GstCaps* output_caps_for(const GstCaps* input, const Resize& resize);
/// What can go in for such output, the cheapest first.
GstCaps* input_caps_for(const GstCaps* output, const Resize& resize);

} // namespace ungrain::element

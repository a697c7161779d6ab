#pragma once

#include <optional>
#include <string_view>

#include "isp/frame.h"

namespace ungrain {

/// Whether `path` ends in `extension`, which is in lower case and has its dot, in either case.
bool has_extension(std::string_view path, std::string_view extension);

/// The format that a name's extension spells out, as .yuyv or .NV21 do. A mere .yuv does not.
std::optional<PixelFormat> format_named_by(std::string_view path);

/// The format of a name whose extension stands for raw frames that can be written: .nv12, .i420, .yuv.
std::optional<PixelFormat> raw_format_of(std::string_view path);

/// Whether the extension promises raw frames that cannot be written, or compressed video.
bool names_unwritable_format(std::string_view path);

} // namespace ungrain

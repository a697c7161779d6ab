#pragma once

// What a clip's name, or its first bytes, say that it holds.

#include <optional>
#include <string>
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

/// Whether `path` is a folder, or no file but a name with a '#' for the part that varies.
bool is_frame_folder(const std::string& path);

/// The name of a file's compressed format, by its first nine bytes, or nothing. With `named_raw`, signs that
/// the corner of a dark picture could show by chance do not count.
std::string_view compressed_format(std::string_view start, bool named_raw);

} // namespace ungrain

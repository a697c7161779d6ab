#pragma once

#include <string>
#include <string_view>

#include "media/clip/format.h"

namespace ungrain {

inline constexpr std::string_view kY4mMagic = "YUV4MPEG2";
/// Goes before each frame, which is planar and has no padding.
inline constexpr std::string_view kY4mFrameMarker = "FRAME\n";
/// FFmpeg 5.1 rejects a longer header.
inline constexpr size_t kY4mMaxWrittenHeader = 96;
/// Of a header or a frame's tags that is read.
inline constexpr size_t kY4mMaxLine = 4096;

/// The line that opens a Y4M stream, with its newline. Of the layout, only the size counts.
std::string y4m_header(const ClipFormat& format);

/// Reads that line. Throws an Error about the file `name` unless it is 8-bit 4:2:0, 4:2:2 or mono.
ClipFormat parse_y4m_header(std::string_view line, std::string_view name);
/// Whether that line says that some or all of the frames are interlaced.
bool is_interlaced_y4m(std::string_view line);

} // namespace ungrain

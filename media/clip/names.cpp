#include "media/clip/names.h"

#include <algorithm>

#include "base/text.h"
#include "isp/pixel_format.h"

namespace ungrain {

bool has_extension(std::string_view path, std::string_view extension)
{
    return lower_case(path).ends_with(extension);
}

std::optional<PixelFormat> format_named_by(std::string_view path)
{
    const size_t dot = path.rfind('.');
    return dot == std::string_view::npos ? std::nullopt : parse_pixel_format(path.substr(dot + 1));
}

std::optional<PixelFormat> raw_format_of(std::string_view path)
{
    const auto format = has_extension(path, ".yuv") ? PixelFormat::I420 : format_named_by(path);
    return format == PixelFormat::Nv12 || format == PixelFormat::I420 ? format : std::nullopt;
}

bool names_unwritable_format(std::string_view path)
{
    constexpr std::string_view kCompressed[] = {".264", ".avi", ".h264", ".h265",  ".hevc", ".jpeg",
                                                ".jpg", ".m4v", ".mjpg", ".mjpeg", ".mkv",  ".mov",
                                                ".mp4", ".png", ".ts",   ".webm"};
    return (format_named_by(path) && !raw_format_of(path)) ||
           std::ranges::any_of(kCompressed, [&](std::string_view end) { return has_extension(path, end); });
}

} // namespace ungrain

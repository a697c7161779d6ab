#include "media/clip/names.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "isp/pixel_format.h"

namespace ungrain {
namespace {

using namespace std::string_view_literals;

bool is_one_of(int value, std::initializer_list<int> values)
{
    return std::ranges::find(values, value) != values.end();
}

/// H.264 or H.265, if `unit`, the five or more bytes after a start code, begins as one of its NAL units does.
/// A start code alone proves nothing, since dark pixels in full range have the same values.
std::string_view codec_of(std::string_view unit, bool named_raw)
{
    const auto byte = [&](size_t index) -> int { return static_cast<unsigned char>(unit[index]); };
    // An access unit delimiter has one byte, which ends in a stop bit, and then comes the next start code.
    const auto delimits = [&](size_t at) {
        return (byte(at) & 0x1f) == 0x10 && unit.substr(at + 1).starts_with("\0\0"sv);
    };
    const bool h264_sps = is_one_of(byte(0), {0x27, 0x47, 0x67}) &&
                          is_one_of(byte(1), {44, 66, 77, 88, 100, 110, 122, 244}) && (byte(2) & 3) == 0;
    const bool h265_vps = unit.starts_with("\x40\x01") && byte(4) == 0xff;

    // A stream that was joined midway begins with a picture's first slice, whose first bit is set, or with
    // the messages or parameters before it.
    const bool h264 =
        (is_one_of(byte(0), {0x01, 0x21, 0x41, 0x61, 0x25, 0x45, 0x65, 0x28, 0x68}) && byte(1) >= 0x80) ||
        (unit.starts_with("\x06\x05") && byte(2) >= 0x10);
    const bool h265_slice = byte(0) % 2 == 0 && byte(0) <= 0x2a && byte(2) >= 0x80;
    const bool h265 = byte(1) == 1 && (h265_slice || is_one_of(byte(0), {0x42, 0x44, 0x4e}));
    if (h264_sps || (byte(0) == 0x09 && delimits(1)) || (h264 && !named_raw))
        return "H.264";
    return h265_vps || (unit.starts_with("\x46\x01") && delimits(2)) || (h265 && !named_raw) ? "H.265" : "";
}

} // namespace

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

bool is_frame_folder(const std::string& path)
{
    namespace fs = std::filesystem;
    std::error_code ignored;
    const fs::file_status status = fs::status(path, ignored);
    return path != "-" &&
           (fs::is_directory(status) ||
            (!fs::exists(status) && fs::path(path).filename().native().find('#') != path.npos));
}

std::string_view compressed_format(std::string_view start, bool named_raw)
{
    if (start.size() < 9)
        return {};
    if (start.starts_with("\0\0\0"sv) && start.substr(4, 4) == "ftyp")
        return "MP4";
    for (const std::string_view code : {"\0\0\1"sv, "\0\0\0\1"sv})
        if (start.starts_with(code))
            return codec_of(start.substr(code.size()), named_raw);

    // MPEG-TS has either of its usual first tables, and this JPEG is without JFIF.
    constexpr std::pair<std::string_view, std::string_view> kMagics[] = {{"\x1a\x45\xdf\xa3", "Matroska"},
                                                                         {"\x89PNG\r\n", "PNG"},
                                                                         {"FLV\1", "FLV"},
                                                                         {"DKIF\0\0"sv, "IVF"},
                                                                         {"G@\x11\x10\0B"sv, "MPEG-TS"},
                                                                         {"G@\0\x10\0\0"sv, "MPEG-TS"},
                                                                         {"\xff\xd8\xff\xdb\0"sv, "JPEG"},
                                                                         {"\xff\xd8\xff\xfe\0"sv, "JPEG"}};
    for (const auto& [magic, name] : kMagics)
        if (start.starts_with(magic))
            return name;
    if (start.starts_with("RIFF") && start[8] == 'A')
        return "AVI";
    const std::string_view tag = start.substr(6, 3);
    return start.starts_with("\xff\xd8\xff") && (tag == "JFI" || tag == "Exi" || tag == "AVI") ? "JPEG" : "";
}

} // namespace ungrain

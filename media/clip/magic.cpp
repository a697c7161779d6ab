#include "media/clip/magic.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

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

#include "media/recording/side_file.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <iterator>
#include <span>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "media/clip/names.h"

namespace ungrain::recording {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<std::string_view, 2> kMatrices{"bt601", "bt709"};
constexpr std::array<std::string_view, 2> kRanges{"limited", "full"};
constexpr std::array<std::string_view, 3> kSitings{"center", "left", "top_left"};
constexpr std::array<std::string_view, 1> kPixelFormats{"nv12"};

constexpr int kMaxDepth = 16;

[[noreturn]] void fail_field(std::string_view key, std::string_view allowed)
{
    throw Error(fmt::format("'{}' must be {}", key, allowed));
}

/// Null if it is absent, also because `object` is none.
const Json& field(const Json& object, const char* key)
{
    static const Json kAbsent;
    const auto found = object.find(key);
    return found == object.end() ? kAbsent : *found;
}

uint64_t read_whole(const Json& object, const char* key, uint64_t min, uint64_t max)
{
    const Json& value = field(object, key);
    if (!value.is_number_unsigned() || value.get<uint64_t>() < min || value.get<uint64_t>() > max)
        fail_field(key, fmt::format("an integer from {} to {}", min, max));
    return value.get<uint64_t>();
}

int read_int(const Json& object, const char* key, int min, int max)
{
    return static_cast<int>(read_whole(object, key, min, max));
}

std::optional<double> read_real(const Json& object, const char* key)
{
    const Json& value = field(object, key);
    if (value.is_null())
        return std::nullopt;
    if (!value.is_number() || value.get<double>() < 0)
        fail_field(key, "a number of 0 or more");
    return value.get<double>();
}

std::string read_text(const Json& object, const char* key, bool required = false)
{
    const Json& value = field(object, key);
    if (value.is_null() && !required)
        return {};
    if (!value.is_string())
        fail_field(key, "text");
    return value.get<std::string>();
}

template <class Enum>
Enum read_choice(const Json& object, const char* key, std::span<const std::string_view> names)
{
    const auto found = std::ranges::find(names, read_text(object, key));
    if (found == names.end())
        fail_field(key, list_names(names));
    return static_cast<Enum>(found - names.begin());
}

std::optional<Ratio> read_ratio(const Json& object, const char* key)
{
    const Json& value = field(object, key);
    if (value.is_null())
        return std::nullopt;
    return Ratio{read_int(value, "numerator", 1, INT_MAX), read_int(value, "denominator", 1, INT_MAX)};
}

Layout read_layout(const Json& object)
{
    const auto format = read_choice<PixelFormat>(object, "format", kPixelFormats);
    const Layout layout = Layout::packed(format, {read_int(object, "width", kMinSide, kMaxSide),
                                                  read_int(object, "height", kMinSide, kMaxSide)});
    // They are stated for other programs. This version has no padding.
    for (const auto& [key, packed] : {std::pair{"luma_stride", layout.luma_stride},
                                      {"chroma_stride", layout.chroma_stride},
                                      {"chroma_offset", layout.chroma_offset},
                                      {"frame_bytes", layout.bytes()}})
        if (field(object, key) != packed)
            fail_field(key, fmt::format("{} at this size", packed));
    return layout;
}

Header read_header_fields(const Json& line)
{
    // The version comes first, since another one may have other fields.
    const int version = read_int(line, "version", 1, INT_MAX);
    if (version > kVersion)
        throw NewerVersion(
            fmt::format("the recording is of format version {}, and this ungrain reads up to {}; "
                        "install a newer one",
                        version, kVersion));
    const Json& color = field(line, "color");
    return {
        .format = {read_layout(field(line, "layout")),
                   {read_choice<Matrix>(color, "matrix", kMatrices),
                    read_choice<Range>(color, "range", kRanges)},
                   read_ratio(line, "rate"),
                   read_ratio(line, "pixel_aspect"),
                   read_choice<Siting>(color, "siting", kSitings)},
        .device = read_text(line, "device"),
        .driver = read_text(line, "driver"),
        .schedule = read_text(line, "schedule"),
        .program = read_text(line, "ungrain"),
        .id = read_text(line, "id"),
        .segment = read_whole(line, "segment", 1, INT64_MAX),
    };
}

FrameInfo read_info(const Json& line)
{
    return {read_whole(line, "sequence", 0, UINT64_MAX),
            static_cast<int64_t>(read_whole(line, "timestamp_ns", 0, INT64_MAX)), read_real(line, "gain"),
            read_real(line, "exposure_us")};
}

End read_end(const Json& line)
{
    End end{read_text(line, "reason"), read_text(line, "next")};
    if (!end.next.empty() && (end.next.find_first_of(std::string_view("/\0", 2)) != std::string::npos ||
                              !has_extension(end.next, kSideExtension)))
        fail_field("next", "the name of a side file, without a folder");
    return end;
}

Json to_json(const std::optional<Ratio>& ratio)
{
    return ratio ? Json{{"numerator", ratio->numerator}, {"denominator", ratio->denominator}} : Json();
}

void append_json(std::string& to, const Json& line)
{
    to += line.dump(-1, ' ', false, Json::error_handler_t::replace);
    to += '\n';
}

void append_info(std::string& to, std::string_view type, const FrameInfo& info)
{
    const auto out = std::back_inserter(to);
    fmt::format_to(out, R"({{"type":"{}","sequence":{},"timestamp_ns":{})", type, info.sequence,
                   std::max<int64_t>(info.timestamp_ns, 0));
    // These print the fewest digits that read back as the same double.
    for (const auto& [key, value] : {std::pair{"gain", info.gain}, {"exposure_us", info.exposure_us}})
        if (value && std::isfinite(*value) && *value >= 0)
            fmt::format_to(out, R"(,"{}":{})", key, *value);
}

} // namespace

Line parse_line(std::string_view text)
{
    if (text.size() > kMaxLineBytes)
        throw Error(fmt::format("the line is longer than {} bytes", kMaxLineBytes));
    const auto limit_depth = [](int depth, Json::parse_event_t, const Json&) {
        if (depth > kMaxDepth)
            throw Error("the line is nested too deeply");
        return true;
    };
    const Json line = Json::parse(text, limit_depth, false);
    if (!line.is_object())
        throw Error("the line is not a JSON object");

    const std::string type = read_text(line, "type", true);
    if (type == "recording")
        return read_header_fields(line);
    if (type == "chain")
        return ChainState{read_text(line, "yaml", true),
                          read_choice<Preview>(line, "preview", kPreviewNames)};
    if (type == "frame")
        return read_info(line);
    if (type == "lost")
        return Lost{read_info(line), read_whole(line, "count", 1, UINT32_MAX)};
    if (type == "end")
        return read_end(line);
    return Unknown{};
}

void append_line(std::string& to, const Header& header)
{
    const ClipFormat& format = header.format;
    const Layout& layout = format.layout;
    append_json(to, {{"type", "recording"},
                     {"version", kVersion},
                     {"id", header.id},
                     {"segment", header.segment},
                     {"layout",
                      {{"format", kPixelFormats.at(static_cast<size_t>(layout.format))},
                       {"width", layout.size.width},
                       {"height", layout.size.height},
                       {"luma_stride", layout.luma_stride},
                       {"chroma_stride", layout.chroma_stride},
                       {"chroma_offset", layout.chroma_offset},
                       {"frame_bytes", layout.bytes()}}},
                     {"color",
                      {{"matrix", kMatrices.at(static_cast<size_t>(format.color.matrix))},
                       {"range", kRanges.at(static_cast<size_t>(format.color.range))},
                       {"siting", kSitings.at(static_cast<size_t>(format.siting))}}},
                     {"rate", to_json(format.rate)},
                     {"pixel_aspect", to_json(format.pixel_aspect)},
                     {"device", header.device},
                     {"driver", header.driver},
                     {"schedule", header.schedule},
                     {"ungrain", header.program}});
}

void append_line(std::string& to, const ChainState& chain)
{
    append_json(to, {{"type", "chain"},
                     {"preview", kPreviewNames.at(static_cast<size_t>(chain.preview))},
                     {"yaml", chain.yaml}});
}

void append_line(std::string& to, const FrameInfo& frame)
{
    append_info(to, "frame", frame);
    to += "}\n";
}

void append_line(std::string& to, const Lost& lost)
{
    append_info(to, "lost", lost.first);
    fmt::format_to(std::back_inserter(to), ",\"count\":{}}}\n", lost.count);
}

void append_line(std::string& to, const End& end)
{
    Json line{{"type", "end"}, {"reason", end.reason}};
    if (!end.next.empty())
        line["next"] = end.next;
    append_json(to, line);
}

} // namespace ungrain::recording

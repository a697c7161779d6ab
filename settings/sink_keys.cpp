#include <fmt/core.h>

#include "base/error.h"
#include "base/units.h"
#include "media/clip/format.h"
#include "media/clip/names.h"
#include "settings/endpoints.h"

namespace ungrain::config {

namespace {

constexpr std::string_view kBytesSchema = R"({"type": ["string", "number"], "minimum": 1,
    "pattern": "^[0-9.][0-9.eE+]* *([kKmMgGtT]([iI]?[bB])?|[bB])?$"})";
constexpr std::string_view kSecondsSchema = R"({"type": ["string", "number"], "exclusiveMinimum": 0,
    "pattern": "^[0-9.][0-9.eE+-]* *([mM]?[sS]|sec|[mM]|min|[hH]|[dD])?$"})";

void read_mode(const Node& node, SinkConfig& sink)
{
    const size_t at = node.text.find('@');
    const bool has_rate = at != std::string::npos;
    sink.mode = parse_size(node.text.substr(0, at));
    if (has_rate)
        sink.refresh = parse_number(node.text.substr(at + 1), 1, kMaxFps);
    if (!sink.mode || (has_rate && !sink.refresh))
        fail_value(node, "a mode such as 1920x1080 or 1920x1080@60");
}

std::string print_mode(const SinkConfig& sink)
{
    return print_size(sink.mode) + (sink.refresh ? fmt::format("@{}", *sink.refresh) : "");
}

void read_rotation(const Node& node, SinkConfig& sink)
{
    const auto degrees = parse_number(node.text, 0, 270);
    sink.rotation = static_cast<int>(degrees.value_or(0)) / 90 * 90;
    if (degrees != sink.rotation)
        fail_value(node, "0, 90, 180 or 270");
}

void read_path(const Node& node, SinkConfig& sink)
{
    sink.path = read_text(node, "a file's name");
    if (const size_t end = sink.path.find("://"); end != std::string::npos && sink.path.find('/') > end)
        fail_value(node, "a file's name, not a URL", ". To stream, write to a FIFO and let FFmpeg read it");
    if (names_unwritable_format(sink.path))
        fail_value(node, "a name that ends in .y4m, .nv12 or .i420",
                   ". For other formats, write to a FIFO and let FFmpeg read it");
}

/// In the order of SinkConfig::Timing.
const Names& timing_names()
{
    static const Names kNames = {"queued", "real_time", "newest"};
    return kNames;
}

/// Reads one of a file sink's limits. Its path, and the limits above it in the table, have been read.
template <auto kLimit, auto kParse, const std::string_view& kForm>
void read_limit(const Node& node, SinkConfig& sink)
{
    sink.limits.*kLimit = kParse(node.text);
    if (!(sink.limits.*kLimit))
        fail_value(node, kForm);
    if (sink.path == "-")
        fail(node.key_where,
             fmt::format("standard output cannot be cut into files; remove '{}', or name a file", node.key));
    try {
        sink.limits.check();
    } catch (const ConfigError& error) {
        fail(node.where, error.what());
    }
}

template <auto kLimit, auto kPrint>
std::string print_limit(const SinkConfig& sink)
{
    const auto& limit = sink.limits.*kLimit;
    return limit ? kPrint(*limit) : "";
}

} // namespace

const Endpoint<SinkConfig>& sink_endpoint()
{
    using Sink = SinkConfig;
    static const std::vector<Key<Sink>> keys = {
        {.name = "card",
         .types = {"drm"},
         .initial = "the first with a connected display",
         .help = "The display controller's device node, as /dev/dri/card1.",
         .schema = kTextSchema,
         .read = [](const Node& node, Sink& sink) { sink.card = read_text(node, "a device node"); },
         .print = [](const Sink& sink) { return print_text(sink.card); }},
        {.name = "connector",
         .types = {"drm"},
         .initial = "the first connected one",
         .help = "The connector's name, as HDMI-A-1. `ungrain probe` lists them.",
         .schema = kTextSchema,
         .read = [](const Node& node, Sink& sink) { sink.connector = read_text(node, "a connector's name"); },
         .print = [](const Sink& sink) { return print_text(sink.connector); }},
        {.name = "mode",
         .types = {"drm"},
         .initial = "the display's preferred mode",
         .help = "The display's mode, as 1920x1080 or 1920x1080@60.",
         .schema = R"({"type": "string", "pattern": "^[0-9]+ ?[xX] ?[0-9]+(@[0-9.]+)?$"})",
         .read = read_mode,
         .print = print_mode},
        {.name = "rotation",
         .types = {"drm"},
         .initial = "0",
         .help = "Turns the picture clockwise by 0, 90, 180 or 270 degrees.",
         .schema = R"({"enum": [0, 90, 180, 270]})",
         .read = read_rotation,
         .print = [](const Sink& sink) { return std::to_string(sink.rotation); }},
        {.name = "path",
         .types = {"file"},
         .required = true,
         .help = "Where to write: a file, a FIFO, or `\"-\"` for standard output. It gets Y4M, unless its "
                 "name ends in .nv12, .i420 or .yuv (I420). Nothing is overwritten: after out.y4m come "
                 "out-1.y4m, out-2.y4m and so on.",
         .schema = kTextSchema,
         .read = read_path,
         .print = [](const Sink& sink) { return print_text(sink.path); }},
        {.name = "timing",
         .types = {"file"},
         .initial = "queued",
         .help =
             "`queued` writes each frame once, so the video runs fast where frames were dropped. `real_time` "
             "repeats frames to fill those gaps, for an encoder. `newest` skips frames that a slow reader "
             "has "
             "not taken, for the least delay.",
         .schema = R"({"enum": ["queued", "real_time", "newest"]})",
         .read =
             [](const Node& node, Sink& sink) {
                 sink.timing = static_cast<Sink::Timing>(read_choice(node, timing_names()));
             },
         .print =
             [](const Sink& sink) { return std::string(timing_names()[static_cast<size_t>(sink.timing)]); }},
        {.name = "segment_time",
         .types = {"file"},
         .initial = "no limit",
         .help = "Starts the next numbered file after this long, as 90s, 10 min or 1h. A number alone is "
                 "seconds.",
         .schema = kSecondsSchema,
         .read = read_limit<&SeriesLimits::segment_time, parse_seconds, kSecondsForm>,
         .print = print_limit<&SeriesLimits::segment_time, print_seconds>},
        {.name = "segment_size",
         .types = {"file"},
         .initial = "a part of `max_size`, or no limit",
         .help =
             "Starts the next numbered file before one would pass this size, as 500M, 2 GiB or 1.5GB. M and "
             "MiB are powers of 1024, and MB of 1000. A number alone is bytes.",
         .schema = kBytesSchema,
         .read = read_limit<&SeriesLimits::segment_size, parse_bytes, kBytesForm>,
         .print = print_limit<&SeriesLimits::segment_size, print_bytes>},
        {.name = "max_size",
         .types = {"file"},
         .initial = "no limit",
         .help = "Keeps the numbered files within this size together, by deleting the oldest, also those of "
                 "earlier runs. At least twice `segment_size`.",
         .schema = kBytesSchema,
         .read = read_limit<&SeriesLimits::max_size, parse_bytes, kBytesForm>,
         .print = print_limit<&SeriesLimits::max_size, print_bytes>},
    };
    static const Endpoint<Sink> endpoint{"sink", {"drm", "file"}, keys};
    return endpoint;
}

} // namespace ungrain::config

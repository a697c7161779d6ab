#include "settings/sink_keys.h"

#include <filesystem>

#include <fmt/core.h>

#include "media/clip/format.h"
#include "media/clip/names.h"

namespace ungrain::config {

namespace {

void read_mode(const Node& node, DrmSinkConfig& sink)
{
    const size_t at = node.text.find('@');
    const bool has_rate = at != std::string::npos;
    sink.mode = parse_size(node.text.substr(0, at));
    if (has_rate)
        sink.refresh = parse_number(node.text.substr(at + 1), 1, kMaxFps);
    if (!sink.mode || (has_rate && !sink.refresh))
        fail_value(node, "a mode such as 1920x1080 or 1920x1080@60");
}

std::string print_mode(const DrmSinkConfig& sink)
{
    return print_size(sink.mode) + (sink.refresh ? fmt::format("@{}", *sink.refresh) : "");
}

void read_rotation(const Node& node, DrmSinkConfig& sink)
{
    const auto degrees = parse_number(node.text, 0, 270);
    sink.rotation = static_cast<int>(degrees.value_or(0)) / 90 * 90;
    if (degrees != sink.rotation)
        fail_value(node, "0, 90, 180 or 270");
}

void read_path(const Node& node, FileSinkConfig& sink)
{
    sink.path = read_text(node, "a file's name");
    // A path may hold any character, so fail_value()'s guesses at a typo would mislead.
    const auto refuse = [&](std::string_view allowed, std::string_view cure) {
        fail(node.where, fmt::format("path must be {}, but is '{}'. {}", allowed, sink.path, cure));
    };
    if (const size_t end = sink.path.find("://"); end != std::string::npos && sink.path.find('/') > end)
        refuse("a file's name, not a URL", "To stream, use a sink of type rtsp or gstreamer");
    if (const auto name = std::filesystem::path(sink.path).filename();
        name.empty() || name == "." || name == "..")
        refuse("a file's name, not a folder's", "Name a file in it, such as out.y4m");
    if (names_unwritable_format(sink.path))
        refuse("a name that ends in .y4m, .nv12 or .i420", "For .mp4 and .mkv, use a sink of type video");
}

/// In the order of FileSinkConfig::Timing.
const Names kTimingNames = {"queued", "real_time", "newest"};

std::vector<Key<DrmSinkConfig>> drm_keys()
{
    using T = DrmSinkConfig;
    return {
        {"card", "the first with a connected display",
         "The display controller's device node, such as /dev/dri/card1.", kTextSchema,
         text_field(&T::card, "a device node")},
        {"connector", "the first connected one",
         "The connector's name, such as HDMI-A-1. `ungrain probe` lists them.", kTextSchema,
         text_field(&T::connector, "a connector's name")},
        {"mode",
         "the display's preferred mode",
         "The display's mode, such as 1920x1080 or 1920x1080@60.",
         R"({"type": "string", "pattern": "^[0-9]+ ?[xX] ?[0-9]+(@[0-9.]+)?$"})",
         {read_mode, print_mode}},
        {"rotation",
         "0",
         "Turns the picture clockwise by 0, 90, 180 or 270 degrees.",
         R"({"enum": [0, 90, 180, 270]})",
         {read_rotation, [](const T& sink) { return std::to_string(sink.rotation); }}},
    };
}

std::vector<Key<FileSinkConfig>> file_sink_keys()
{
    using T = FileSinkConfig;
    return {
        {"path",
         kRequired,
         "Where to write: a file, a FIFO, or `\"-\"` for standard output. The format is Y4M, unless the name "
         "ends in .nv12, .i420 or .yuv (I420). Nothing is overwritten: after out.y4m come out-1.y4m, "
         "out-2.y4m and so on.",
         kTextSchema,
         {read_path, [](const T& sink) { return print_text(sink.path); }}},
        {"timing",
         "queued",
         "`queued` writes each frame once, so the video runs fast where frames were dropped. `real_time` "
         "repeats frames to fill those gaps, for an encoder. `newest` skips the frames that a slow reader "
         "has not read yet, for the lowest latency.",
         R"({"enum": ["queued", "real_time", "newest"]})",
         {[](const Node& node, T& sink) {
              sink.timing = static_cast<T::Timing>(read_choice(node, kTimingNames));
          },
          [](const T& sink) { return std::string(kTimingNames[static_cast<size_t>(sink.timing)]); }}},
    };
}

} // namespace

const Endpoint<SinkConfig>& sink_endpoint()
{
    static const Endpoint<SinkConfig> endpoint{"sink",
                                               {{"drm", drm_keys()},
                                                {"file", with_shape_keys(with_limit_keys(file_sink_keys()))},
                                                {"video", video_keys()},
                                                {"rtsp", rtsp_keys()},
                                                {"gstreamer", gstreamer_keys()}}};
    return endpoint;
}

} // namespace ungrain::config

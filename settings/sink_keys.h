#pragma once

// The keys that several kinds of sink have.

#include "base/error.h"
#include "base/units.h"
#include "settings/endpoints.h"

namespace ungrain::config {

inline constexpr std::string_view kBytesSchema = R"({"type": ["string", "number"], "minimum": 1,
    "pattern": "^[0-9.][0-9.eE+]* *([kKmMgGtT]([iI]?[bB])?|[bB])?$"})";
inline constexpr std::string_view kSecondsSchema = R"({"type": ["string", "number"], "exclusiveMinimum": 0,
    "pattern": "^[0-9.][0-9.eE+-]* *([mM]?[sS]|sec|[mM]|min|[hH]|[dD])?$"})";

/// Adds the keys of a member.
template <class T, class Part>
std::vector<Key<T>> with_keys(std::vector<Key<T>> keys, Part T::*member, const std::vector<Key<Part>>& more)
{
    for (const Key<Part>& key : more)
        keys.push_back(
            {key.name,
             key.initial,
             key.help,
             key.schema,
             {[member, field = key.access](const Node& node, T& sink) { field.read(node, sink.*member); },
              [member, field = key.access](const T& sink) { return field.print(sink.*member); }}});
    return keys;
}

template <class T>
std::vector<Key<T>> with_shape_keys(std::vector<Key<T>> keys)
{
    return with_keys(
        std::move(keys), &T::shape,
        {{"size", "the chain's", "Scales the picture for this sink alone, as to 640x360.", kSizeSchema,
          size_field<SinkShape>(&SinkShape::size)},
         {"fps", "the source's", "Leaves out frames evenly, down to this many a second. It never adds any.",
          kFpsSchema, fps_field<SinkShape>(&SinkShape::fps)}});
}

/// One of a sink's limits. Its path, and the limits above it in the table, are read before it.
template <class T, class Member, class Parse, class Print>
Access<T> limit_field(Member member, Parse parse, std::string_view allowed, Print print)
{
    const auto limit = optional_field<SeriesLimits>(member, parse, allowed, print);
    const auto read = [limit](const Node& node, T& sink) {
        limit.read(node, sink.limits);
        if (sink.path == "-")
            fail(node.key_where,
                 fmt::format("standard output cannot be cut into files; remove '{}', or name a file",
                             node.key));
        try {
            sink.limits.check();
        } catch (const ConfigError& error) {
            fail(node.where, error.what());
        }
    };
    return {read, [limit](const T& sink) { return limit.print(sink.limits); }};
}

template <class T>
std::vector<Key<T>> with_limit_keys(std::vector<Key<T>> keys)
{
    const Key<T> limits[] = {
        {"segment_time", "no limit",
         "Starts the next numbered file after this long, as 90s, 10 min or 1h. A number alone is "
         "seconds.",
         kSecondsSchema,
         limit_field<T>(&SeriesLimits::segment_time, parse_seconds, kSecondsForm, print_seconds)},
        {"segment_size", "a part of `max_size`, or no limit",
         "Starts the next numbered file before one would pass this size, as 500M, 2 GiB or 1.5GB. M and "
         "MiB are powers of 1024, and MB of 1000. A number alone is bytes.",
         kBytesSchema, limit_field<T>(&SeriesLimits::segment_size, parse_bytes, kBytesForm, print_bytes)},
        {"max_size", "no limit",
         "Keeps the numbered files within this size together, by deleting the oldest, also those of "
         "earlier runs. At least twice `segment_size`.",
         kBytesSchema, limit_field<T>(&SeriesLimits::max_size, parse_bytes, kBytesForm, print_bytes)},
    };
    keys.insert(keys.end(), std::begin(limits), std::end(limits));
    return keys;
}

std::vector<Key<VideoSinkConfig>> video_keys();
std::vector<Key<RtspSinkConfig>> rtsp_keys();
std::vector<Key<GstreamerSinkConfig>> gstreamer_keys();

/// Fails if the last of `sinks`, which was read from `node`, contradicts itself or an earlier one.
void check_last_sink(const Node& node, std::span<const SinkConfig> sinks);

} // namespace ungrain::config

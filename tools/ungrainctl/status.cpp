#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/printable.h"
#include "tools/ungrainctl/commands.h"

namespace ungrain::ctl {
namespace {

/// Names come from devices and files, and must not send control codes to the terminal.
std::string text(const Json& object, const char* field)
{
    const Json& value = object.at(field);
    return printable(value.is_string() ? value.get<std::string>() : value.dump());
}

double number(const Json& object, const char* field)
{
    return object.at(field).get<double>();
}

std::string row(std::string_view heading, const std::string& content)
{
    return fmt::format("{:<12}{}\n", heading, content);
}

std::string state(const Json& object)
{
    return text(object, "state") + (object.at("detail").is_null() ? "" : ": " + text(object, "detail"));
}

std::string duration(double seconds)
{
    const auto whole = static_cast<int64_t>(seconds);
    const int64_t days = whole / 86400;
    return (days > 0 ? fmt::format("{} d ", days) : "") +
           fmt::format("{}:{:02}:{:02}", whole / 3600 % 24, whole / 60 % 60, whole % 60);
}

std::string hop_row(const Json& hop)
{
    if (hop.is_null())
        return {};
    return row("  copies",
               fmt::format("{}, {} ({})", text(hop, "copies"), text(hop, "route"), text(hop, "reason")));
}

std::string source_rows(const Json& source)
{
    std::string rows = row("source", text(source, "name"));
    if (const Json& format = source.at("format"); !format.is_null()) {
        const std::string rate = format.at("nominal_fps").is_null()
                                     ? ""
                                     : fmt::format(" at {:g} fps", number(format, "nominal_fps"));
        rows += row("  format", fmt::format("{}x{} {}{}, {}, {} range", text(format, "width"),
                                            text(format, "height"), text(format, "pixel_format"), rate,
                                            text(format, "matrix"), text(format, "range")));
    }
    rows += hop_row(source.at("hop")) + row("  restarts", text(source, "restarts"));
    if (source.value("damaged_frames", Json(0)) != 0) // An older daemon does not count them.
        rows += row("  damaged", text(source, "damaged_frames") + " frames");
    return rows;
}

std::string chain_rows(const Json& status)
{
    const Json& dropped = status.at("dropped_frames");
    std::string rows = row("frames", fmt::format("{} processed, now {:.1f} fps",
                                                 text(status, "processed_frames"), number(status, "fps"))) +
                       row("  dropped", fmt::format("{} at the source, {} while the chain was busy",
                                                    text(dropped, "missed"), text(dropped, "superseded"))) +
                       row("time", fmt::format("{:.2f} ms a frame", number(status, "frame_time_ms")));
    for (const Json& stage : status.at("stages"))
        rows += fmt::format("  {:<9} {:.2f} ms\n", text(stage, "id"), number(stage, "time_ms"));
    const Json& noise = status.at("noise");
    if (noise.is_null())
        return rows + row("noise", "not measured");
    return rows +
           row("noise", fmt::format("sigma {:.2f} in luma and {:.2f} in chroma, in code values at mid-grey",
                                    number(noise.at("luma"), "sigma_codes"),
                                    number(noise.at("chroma"), "sigma_codes")));
}

std::string sink_rows(const Json& sink)
{
    const Json& dropped = sink.at("dropped_frames");
    std::string rows = row("sink", text(sink, "name")) + row("  state", state(sink)) +
                       hop_row(sink.at("hop")) +
                       row("  frames", text(sink, "delivered_frames") + " delivered") +
                       row("  dropped", fmt::format("{} while it was behind, {} while it was unavailable",
                                                    text(dropped, "too_slow"), text(dropped, "unavailable")));
    for (const char* key : {"encoder", "clients"})
        if (!sink.value(key, Json()).is_null())
            rows += row(fmt::format("  {}", key), text(sink, key));
    if (sink.value("thinned_frames", Json(0)) != 0)
        rows += row("  thinned", text(sink, "thinned_frames") + " left out for its fps");
    if (const Json& latency = sink.at("latency"); !latency.is_null())
        rows += row("  latency", fmt::format("median {:.1f} ms, 99th percentile {:.1f} ms",
                                             number(latency, "median_ms"), number(latency, "p99_ms")));
    return rows;
}

} // namespace

std::string status_for_people(const Json& status)
{
    const Json& device = status.at("device");
    std::string rows =
        row("state", state(status)) + row("uptime", duration(number(status, "uptime_s"))) +
        row("config", status.at("config_file").is_null() ? "defaults" : text(status, "config_file")) +
        source_rows(status.at("source"));
    if (!text(device, "name").empty())
        rows += row("device", fmt::format("{} ({}, driver {})", text(device, "name"),
                                          text(device, "platform"), text(device, "driver"))) +
                row("  schedule", text(device, "schedule"));
    rows += chain_rows(status);
    for (const Json& sink : status.at("sinks"))
        rows += sink_rows(sink);
    return rows + row("preview", text(status, "preview")) + row("recordings", text(status, "recordings"));
}

} // namespace ungrain::ctl

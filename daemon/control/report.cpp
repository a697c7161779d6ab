#include "daemon/control/report.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/printable.h"
#include "media/clip/options.h"

namespace ungrain {
namespace {

using Json = nlohmann::ordered_json;

std::string to_line(const Json& json)
{
    return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

const char* name_of(Status::State state)
{
    switch (state) {
    case Status::State::Starting: return "starting";
    case Status::State::Waiting: return "waiting";
    case Status::State::Running: return "running";
    case Status::State::Stopping: break;
    }
    return "stopping";
}

const char* state_of(const SinkStatus& sink)
{
    if (sink.failed)
        return "failed";
    return sink.trouble.empty() ? "ok" : "unavailable";
}

double rounded(double value)
{
    return std::isfinite(value) ? std::round(value * 1000) / 1000 : 0;
}

Json text_or_null(const std::string& text)
{
    return text.empty() ? Json() : Json(text);
}

Json describe(const Hop& hop)
{
    if (hop.route.empty())
        return nullptr;
    return {{"route", hop.route}, {"copies", hop.copies}, {"reason", hop.reason}};
}

Json describe(const Format& format)
{
    return {{"width", format.size.width},
            {"height", format.size.height},
            {"pixel_format", format.input_name()},
            {"matrix", matrix_name(format.color.matrix)},
            {"range", range_name(format.color.range)},
            {"nominal_fps", format.rate ? Json(rounded(format.rate->value())) : Json()}};
}

Json describe(const PlaneNoise& noise)
{
    Json by_level = Json::array();
    for (const float sigma : noise.sigma)
        by_level.push_back(rounded(sigma));
    // Mid-grey lies halfway between the fourth level and the fifth.
    return {{"sigma_codes", rounded((noise.sigma[3] + noise.sigma[4]) / 2)},
            {"sigma_codes_by_level", by_level}};
}

Json describe(const FrameNoise& noise)
{
    return {{"luma", describe(noise.luma)}, {"chroma", describe(noise.chroma)}};
}

Json describe(const Percentiles& times)
{
    return {{"median_ms", rounded(times.median_ms)}, {"p99_ms", rounded(times.p99_ms)}};
}

template <class T>
Json describe(const std::optional<T>& value)
{
    return value ? describe(*value) : Json();
}

Json describe(const SinkStatus& sink)
{
    return {{"name", sink.name},
            {"state", state_of(sink)},
            {"detail", text_or_null(sink.trouble)},
            {"hop", describe(sink.hop)},
            {"encoder", text_or_null(sink.encoder)},
            {"clients", sink.clients ? Json(*sink.clients) : Json()},
            {"delivered_frames", sink.delivered},
            {"repeated_frames", sink.repeated},
            {"thinned_frames", sink.thinned},
            {"dropped_frames", {{"too_slow", sink.too_slow}, {"unavailable", sink.unavailable}}},
            {"latency", describe(sink.latency)}};
}

Json describe(const Status& status)
{
    Json stages = Json::array();
    for (const auto& stage : status.stages)
        stages.push_back({{"id", stage.id}, {"time_ms", rounded(stage.ms)}});
    Json sinks = Json::array();
    for (const SinkStatus& sink : status.sinks)
        sinks.push_back(describe(sink));
    return {{"version", UNGRAIN_VERSION},
            {"state", name_of(status.state)},
            {"detail", text_or_null(status.detail)},
            {"uptime_s", rounded(status.uptime_s)},
            {"source",
             {{"name", status.source.name},
              {"restarts", status.source.restarts},
              {"damaged_frames", status.source.damaged},
              {"format", describe(status.format)},
              {"hop", describe(status.source.hop)}}},
            {"device",
             {{"name", status.device.name},
              {"platform", status.device.platform},
              {"driver", status.device.driver},
              {"schedule", status.schedule}}},
            {"processed_frames", status.frames},
            {"dropped_frames", {{"missed", status.missed}, {"superseded", status.superseded}}},
            {"fps", rounded(status.fps)},
            {"frame_time_ms", rounded(status.frame_ms)},
            {"stages", stages},
            {"noise", describe(status.noise)},
            {"sinks", sinks},
            {"preview", kPreviewNames[static_cast<size_t>(status.preview)]},
            {"recordings", status.recordings},
            {"config_file", text_or_null(status.config_file)},
            {"config", status.config}};
}

std::string failure_reply(const char* text, const char* kind)
{
    return to_line({{"ok", false}, {"error", text}, {"kind", kind}});
}

double ms_per_frame(std::chrono::nanoseconds total, uint64_t frames)
{
    return to_ms(total) / static_cast<double>(std::max<uint64_t>(frames, 1));
}

std::string profile_lines(const Profile& profile)
{
    if (profile.frames == 0)
        return {};
    std::string text;
    auto rest = profile.elapsed;
    for (const auto& [id, meter] : profile.costs) {
        const std::chrono::nanoseconds time(meter.nanoseconds);
        rest -= std::min(time, rest);
        if (meter.launches != 0)
            text += fmt::format("stage {}: {:.2f} ms a frame\n", id, ms_per_frame(time, profile.frames));
    }
    text += fmt::format("transfers and gaps between kernels: {:.2f} ms a frame\n",
                        ms_per_frame(rest, profile.frames));
    return text + fmt::format("own work: {:.2f} ms of CPU time a frame\n",
                              ms_per_frame(profile.own_work, profile.frames));
}

} // namespace

std::string status_line(const Status& status)
{
    std::string line = name_of(status.state);
    if (status.detail.starts_with(line))
        line = status.detail;
    else if (!status.detail.empty())
        line += fmt::format(" ({})", status.detail);
    if (status.format)
        line += fmt::format(", {}x{}", status.format->size.width, status.format->size.height);
    if (status.state == Status::State::Running)
        line += fmt::format(" at {:.1f} fps", status.fps);
    uint64_t dropped = status.missed + status.superseded;
    line += fmt::format(", {} frames, {} dropped", status.frames, dropped);
    if (status.preview != Preview::Off)
        line += fmt::format(", preview {}", kPreviewNames[static_cast<size_t>(status.preview)]);
    for (const SinkStatus& sink : status.sinks) {
        dropped = sink.too_slow + sink.unavailable;
        if (sink.failed || !sink.trouble.empty())
            line += fmt::format("; {}: {}", sink.name, sink.trouble.empty() ? state_of(sink) : sink.trouble);
        else if (sink.clients)
            line += fmt::format("; {}: {} client{}", sink.name, *sink.clients, sink.clients == 1U ? "" : "s");
        else if (dropped != 0)
            line += fmt::format("; {}: {} dropped", sink.name, dropped);
    }
    return printable(line); // systemd ignores a status that is not UTF-8.
}

std::string summarize(const Pipeline::Statistics& statistics, std::span<const SinkStatus> sinks)
{
    std::string text =
        fmt::format("processed {} frames at {:.1f} fps, {:.2f} ms a frame\n", statistics.frames,
                    statistics.fps(), ms_per_frame(statistics.busy, statistics.frames));
    text += fmt::format("dropped {} at the source and {} while the chain was busy\n", statistics.missed,
                        statistics.superseded);
    for (const SinkStatus& sink : sinks)
        text += fmt::format(
            "{}: {} delivered, dropped {} while it was behind and {} while it was unavailable{}{}\n",
            printable(sink.name), sink.delivered, sink.too_slow, sink.unavailable,
            sink.repeated != 0 ? fmt::format(", {} repeated", sink.repeated) : "",
            sink.thinned != 0 ? fmt::format(", {} left out for its fps", sink.thinned) : "");
    return text + profile_lines(statistics.profile);
}

std::string status_reply(const Status& status)
{
    return to_line({{"ok", true}, {"status", describe(status)}});
}

std::string outcome_reply(const std::exception_ptr& error)
{
    if (!error)
        return to_line({{"ok", true}});
    try {
        std::rethrow_exception(error);
    } catch (const UsageError& failure) {
        return failure_reply(failure.what(), "usage");
    } catch (const ConfigError& failure) {
        return failure_reply(failure.what(), "config");
    } catch (const std::exception& failure) {
        return failure_reply(failure.what(), "failure");
    } catch (...) {
        return failure_reply("the request failed for an unknown reason", "failure");
    }
}

} // namespace ungrain

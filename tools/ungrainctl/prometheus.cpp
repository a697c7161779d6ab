#include <map>
#include <vector>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/printable.h"
#include "tools/ungrainctl/commands.h"

namespace ungrain::ctl {
namespace {

std::string label(std::string_view name, const Json& value)
{
    std::string text = fmt::format("{}=\"", name);
    for (const char c : value.get<std::string>()) {
        // The format has no escape for other control characters, so they are spelt out as text.
        const bool control = static_cast<unsigned char>(c) < ' ';
        if (c == '\\' || c == '"' || (control && c != '\n' && c != '\t'))
            text += '\\';
        text += control && c != '\t' ? printable({&c, 1}) : std::string(1, c);
    }
    return text + '"';
}

std::string both(const std::string& first, const std::string& second)
{
    return first + (first.empty() || second.empty() ? "" : ",") + second;
}

/// Collects samples in any order, since the format wants those of one metric together.
class Metrics {
public:
    explicit Metrics(std::string common_labels) : common_labels_(std::move(common_labels)) {}

    void add(const std::string& name, std::string_view help, const std::string& labels, const Json& value)
    {
        std::string& family = families_[name];
        if (family.empty())
            family = fmt::format("# HELP ungrain_{0} {1}\n# TYPE ungrain_{0} {2}\n", name, help,
                                 name.ends_with("_total") ? "counter" : "gauge");
        const std::string all = both(common_labels_, labels);
        family +=
            fmt::format("ungrain_{}{} {}\n", name, all.empty() ? "" : "{" + all + "}",
                        value.is_number_float() ? fmt::format("{:.12g}", value.get<double>()) : value.dump());
    }

    /// One series for each choice, of which the current one is 1.
    void add_choice(const std::string& name, std::string_view help, const std::string& labels,
                    const char* key, std::initializer_list<const char*> choices, const Json& current)
    {
        for (const char* choice : choices)
            add(name, help, both(labels, label(key, choice)), current == choice ? 1 : 0);
    }

    std::string text() const
    {
        std::string text;
        for (const auto& [name, family] : families_)
            text += family;
        return text;
    }

private:
    std::string common_labels_;
    std::map<std::string, std::string> families_;
};

double seconds(const Json& ms)
{
    return ms.get<double>() / 1000;
}

void add_source(Metrics& metrics, const Json& source)
{
    metrics.add("source_restarts_total", "Times that the source was restarted.", "", source.at("restarts"));
    metrics.add("source_damaged_frames_total",
                "Frames that were skipped as damaged. They count as missed too.", "",
                source.value("damaged_frames", Json(0)));
    if (const Json& hop = source.at("hop"); !hop.is_null())
        metrics.add("source_copies", "Copies of each frame from the source to the device.", "",
                    hop.at("copies"));
    if (const Json& format = source.at("format"); !format.is_null()) {
        metrics.add("source_width_pixels", "Width of the frames.", "", format.at("width"));
        metrics.add("source_height_pixels", "Height of the frames.", "", format.at("height"));
    }
}

void add_chain(Metrics& metrics, const Json& status)
{
    metrics.add("processed_frames_total", "Frames that went through the chain.", "",
                status.at("processed_frames"));
    for (const auto& drop : status.at("dropped_frames").items())
        metrics.add("dropped_frames_total", "Frames lost before the chain.", label("cause", drop.key()),
                    drop.value());
    metrics.add("frames_per_second", "Recent rate of processed frames.", "", status.at("fps"));
    metrics.add("frame_time_seconds", "Recent time of the work on one frame.", "",
                seconds(status.at("frame_time_ms")));

    // A stage may have the id of work that the chain adds itself.
    std::map<std::string, double> stages;
    for (const Json& stage : status.at("stages"))
        stages[stage.at("id").get<std::string>()] += seconds(stage.at("time_ms"));
    for (const auto& [id, time] : stages)
        metrics.add("stage_time_seconds", "Recent time of a stage for one frame.", label("stage", id), time);

    if (const Json& noise = status.at("noise"); !noise.is_null())
        for (const char* plane : {"luma", "chroma"})
            metrics.add("noise_sigma_codes", "Noise of the input at mid-grey, in 8-bit code values.",
                        label("plane", plane), noise.at(plane).at("sigma_codes"));
}

void add_sink(Metrics& metrics, const Json& sink, int index)
{
    const std::string labels = both(label("index", std::to_string(index)), label("sink", sink.at("name")));
    metrics.add_choice("sink_state", "Whether the sink is in this state.", labels, "state",
                       {"ok", "unavailable", "failed"}, sink.at("state"));
    metrics.add("sink_delivered_frames_total", "Frames that the sink has shown or written.", labels,
                sink.at("delivered_frames"));
    metrics.add("sink_thinned_frames_total", "Frames that the sink has left out for its fps.", labels,
                sink.value("thinned_frames", Json(0)));
    if (const Json clients = sink.value("clients", Json()); !clients.is_null())
        metrics.add("sink_clients", "Clients that the sink serves.", labels, clients);
    for (const auto& drop : sink.at("dropped_frames").items())
        metrics.add("sink_dropped_frames_total", "Processed frames that the sink did not take.",
                    both(labels, label("cause", drop.key())), drop.value());
    if (const Json& hop = sink.at("hop"); !hop.is_null())
        metrics.add("sink_copies", "Copies of each frame from the device to the sink.", labels,
                    hop.at("copies"));
    if (const Json& latency = sink.at("latency"); !latency.is_null()) {
        metrics.add("sink_latency_median_seconds", "Median of recent times from capture to delivery.", labels,
                    seconds(latency.at("median_ms")));
        metrics.add("sink_latency_p99_seconds", "99th percentile of recent times from capture to delivery.",
                    labels, seconds(latency.at("p99_ms")));
    }
}

} // namespace

std::string status_for_prometheus(const Json& status, const std::string& instance)
{
    Metrics metrics(instance.empty() ? "" : label("camera", instance));
    metrics.add(
        "info", "The daemon's version, source and OpenCL device.",
        both(label("version", status.at("version")), both(label("source", status.at("source").at("name")),
                                                          label("device", status.at("device").at("name")))),
        1);
    metrics.add_choice("state", "Whether the daemon is in this state.", "", "state",
                       {"starting", "waiting", "running", "stopping"}, status.at("state"));
    metrics.add_choice("preview", "Whether the preview is in this mode.", "", "mode",
                       {"off", "bypass", "split"}, status.at("preview"));
    metrics.add("uptime_seconds", "Time since the daemon started.", "", status.at("uptime_s"));
    metrics.add("recordings", "Recordings under way.", "", status.at("recordings"));
    add_source(metrics, status.at("source"));
    add_chain(metrics, status);
    int index = 0;
    for (const Json& sink : status.at("sinks"))
        add_sink(metrics, sink, index++);
    return metrics.text();
}

} // namespace ungrain::ctl

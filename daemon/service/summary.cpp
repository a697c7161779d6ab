#include "daemon/service/summary.h"

#include <fmt/core.h>

#include "base/printable.h"

namespace ungrain {
namespace {

double ms_per_frame(std::chrono::nanoseconds total, uint64_t frames)
{
    return std::chrono::duration<double, std::milli>(total).count() /
           static_cast<double>(std::max<uint64_t>(frames, 1));
}

std::string describe(const Profile& profile)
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

std::string summarize(const Pipeline::Statistics& statistics, std::span<const SinkStatus> sinks)
{
    std::string text =
        fmt::format("processed {} frames at {:.1f} fps, {:.2f} ms a frame\n", statistics.frames,
                    statistics.fps(), ms_per_frame(statistics.busy, statistics.frames));
    text += fmt::format("dropped {} at the source and {} while the chain was busy\n", statistics.missed,
                        statistics.superseded);
    for (const SinkStatus& sink : sinks)
        text += fmt::format(
            "{}: {} delivered, dropped {} while it was behind and {} while it was unavailable{}\n",
            printable(sink.name), sink.delivered, sink.too_slow, sink.unavailable,
            sink.repeated != 0 ? fmt::format(", {} repeated", sink.repeated) : "");
    return text + describe(statistics.profile);
}

} // namespace ungrain

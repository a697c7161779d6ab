#include "daemon/summary.h"

#include <fmt/core.h>

namespace ungrain {

std::string summarize(const Pipeline::Statistics& statistics, std::span<const SinkStatus> sinks)
{
    const auto ms_per_frame = [&](std::chrono::nanoseconds total) {
        return std::chrono::duration<double, std::milli>(total).count() /
               static_cast<double>(std::max<uint64_t>(statistics.frames, 1));
    };

    std::string text = fmt::format("processed {} frames at {:.1f} fps, {:.2f} ms a frame\n",
                                   statistics.frames, statistics.fps(), ms_per_frame(statistics.busy));
    text += fmt::format("dropped {} at the source and {} while the chain was busy\n", statistics.missed,
                        statistics.superseded);
    for (const SinkStatus& sink : sinks)
        text +=
            fmt::format("{}: {} delivered, dropped {} while it was behind and {} while it was unavailable\n",
                        sink.name, sink.delivered, sink.too_slow, sink.unavailable);
    for (const auto& [id, meter] : statistics.costs)
        if (meter.launches != 0)
            text += fmt::format("stage {}: {:.2f} ms a frame\n", id,
                                ms_per_frame(std::chrono::nanoseconds(meter.nanoseconds)));
    return text;
}

} // namespace ungrain

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "isp/frame_copier.h"
#include "isp/scratch_frame.h"
#include "settings/config.h"
#include "tools/common/json.h"
#include "tools/common/print.h"
#include "tools/ungrain/bench_input.h"
#include "tools/ungrain/commands.h"
#include "tools/ungrain/open_device.h"

namespace ungrain::tool {

namespace {

using namespace ungrain::bench;

struct StageResult {
    std::string id;
    double ms = 0;
    double launches = 0;
    double bytes_per_pixel = 0;
};

/// Each time is for one frame.
struct Result {
    Size size;
    std::optional<double> gain;
    int frames = 0;
    std::vector<double> rounds_ms;
    double latency_ms = 0;
    double copy_ms = 0;
    std::vector<StageResult> stages;
    size_t device_bytes = 0;

    StageResult total() const
    {
        StageResult sum{"total"};
        for (const StageResult& stage : stages) {
            sum.ms += stage.ms;
            sum.launches += stage.launches;
            sum.bytes_per_pixel += stage.bytes_per_pixel;
        }
        return sum;
    }
};

std::vector<StageResult> time_stages(ChainTimer& timer, int frames)
{
    timer.chain().set_timing(true);
    std::vector<std::vector<Chain::Cost>> totals{timer.chain().costs()};
    for (int round = 0; round < kRounds; ++round) {
        timer.time(frames, timer.filter());
        totals.push_back(timer.chain().costs());
    }
    timer.chain().set_timing(false);

    std::vector<StageResult> stages;
    for (size_t i = 0; i < totals[0].size(); ++i) {
        const auto per_frame = [&](uint64_t Meter::*counter) {
            std::vector<double> values;
            for (int round = 0; round < kRounds; ++round)
                values.push_back(static_cast<double>(totals[round + 1][i].meter.*counter -
                                                     totals[round][i].meter.*counter));
            return median(values) / frames;
        };
        stages.push_back({totals[0][i].id, per_frame(&Meter::nanoseconds) / 1e6, per_frame(&Meter::launches),
                          per_frame(&Meter::bytes) / static_cast<double>(timer.target().size.area())});
    }
    return stages;
}

Result measure(Device& device, const ChainConfig& config, FrameLoop loop, int frames)
{
    ChainTimer timer(device, config, loop);
    FrameCopier copier(device);
    ScratchFrame copied(device.queue(), timer.chain().size());
    const ChainTimer::Step copy = [&](SharedBuffer& in) {
        copier.enqueue(device.queue(), timer.source(in), copied.frame());
    };

    // These compile the kernels and put every frame on the device.
    timer.time(static_cast<int>(loop.frames.size()), timer.round_trip());
    timer.time(1, copy);
    if (frames == 0)
        frames = frames_in_round(timer.time(4, timer.filter()));

    return {.size = loop.format.layout.size,
            .gain = loop.gain,
            .frames = frames,
            .rounds_ms = timer.time_rounds(frames, timer.filter()),
            .latency_ms = median(timer.time_rounds(divide_up(frames, 4), timer.round_trip())),
            .copy_ms = median(timer.time_rounds(frames, copy)),
            .stages = time_stages(timer, frames),
            .device_bytes = timer.chain_bytes()};
}

std::string to_json(const Result& result, const Device& device)
{
    Json stages = Json::array();
    for (const StageResult& stage : result.stages)
        stages.push_back({{"id", stage.id},
                          {"time_ms", stage.ms},
                          {"launches", stage.launches},
                          {"bytes_per_pixel", stage.bytes_per_pixel}});
    const Json json = {{"device", device.info().name},
                       {"schedule", device.schedule().name},
                       {"width", result.size.width},
                       {"height", result.size.height},
                       {"gain", result.gain ? Json(*result.gain) : Json()},
                       {"frames", result.frames},
                       {"ms_per_frame", median(result.rounds_ms)},
                       {"rounds_ms", result.rounds_ms},
                       {"latency_ms", result.latency_ms},
                       {"copy_ms", result.copy_ms},
                       {"launches", result.total().launches},
                       {"bytes_per_pixel", result.total().bytes_per_pixel},
                       {"device_bytes", result.device_bytes},
                       {"stages", stages}};
    return json_text(json);
}

std::string to_table(const Result& result, const Device& device)
{
    std::string text =
        fmt::format("{}x{} on {}, schedule {}\nMedians of {} rounds of {} frames\n\n", result.size.width,
                    result.size.height, device.info().name, device.schedule().name, kRounds, result.frames);
    text += fmt::format("{:<12} {:>9} {:>9} {:>12}\n", "stage", "ms", "launches", "bytes/pixel");
    std::vector<StageResult> rows = result.stages;
    rows.push_back(result.total());
    for (const StageResult& stage : rows)
        text += fmt::format("{:<12} {:9.3f} {:9g} {:12.2f}\n", stage.id, stage.ms, stage.launches,
                            stage.bytes_per_pixel);
    const double ms = median(result.rounds_ms);
    const auto [least, most] = std::ranges::minmax(result.rounds_ms);
    text +=
        fmt::format("\n{:<12} {:9.3f} ms a frame, or {:.1f} frames a second; rounds from {:.3f} to {:.3f}\n",
                    "chain", ms, 1000 / ms, least, most);
    text += fmt::format("{:<12} {:9.3f} ms for one frame, from the host and back\n", "latency",
                        result.latency_ms);
    text += fmt::format("{:<12} {:9.3f} ms for a plain copy on the device\n", "floor", result.copy_ms);
    text += fmt::format("{:<12} {:9.3f} MB in the chain's own buffers\n", "memory",
                        static_cast<double>(result.device_bytes) / 1e6);
    return text;
}

} // namespace

void bench(const BenchOptions& options)
{
    const Config config = load_config(options.chain.config, options.chain.overrides);
    const auto device = open_device(config.device, options.chain.schedule);
    const Result result =
        measure(*device, config.chain, load_loop(*device, config.chain, options), options.frames);
    print(options.json ? to_json(result, *device) : to_table(result, *device));
}

} // namespace ungrain::tool

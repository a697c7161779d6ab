#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "isp/config/config.h"
#include "isp/frame_copier.h"
#include "tools/ungrain/commands.h"
#include "tools/ungrain/common.h"
#include "tools/ungrain/rig.h"

namespace ungrain::tool {

namespace {

constexpr int kRounds = 5;

struct StageResult {
    std::string id;
    double ms = 0;
    double launches = 0;
    double bytes_per_pixel = 0;
};

/// Each time is for one frame.
struct Result {
    Size size;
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

std::vector<StageResult> time_stages(Rig& rig, int frames)
{
    rig.chain().set_timing(true);
    std::vector<std::vector<Chain::Cost>> totals{rig.chain().costs()};
    for (int round = 0; round < kRounds; ++round) {
        rig.time(frames, rig.filter());
        totals.push_back(rig.chain().costs());
    }
    rig.chain().set_timing(false);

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
                          per_frame(&Meter::bytes) / static_cast<double>(rig.target().size.area())});
    }
    return stages;
}

Result measure(Device& device, const ChainConfig& config, Footage footage, int frames)
{
    Rig rig(device, config, footage);
    FrameCopier copier(device);
    const Rig::Step copy = [&](SharedBuffer& in) { copier.enqueue(rig.source(in), rig.target()); };

    // These compile the kernels and put every frame on the device.
    rig.time(static_cast<int>(footage.frames.size()), rig.round_trip());
    rig.time(1, copy);
    if (frames == 0)
        frames = frames_in_round(rig.time(4, rig.filter()));

    const auto rounds = [&](int count, const Rig::Step& step) {
        std::vector<double> times(kRounds);
        std::ranges::generate(times, [&] { return rig.time(count, step); });
        return times;
    };
    return {.size = footage.format.layout.size,
            .frames = frames,
            .rounds_ms = rounds(frames, rig.filter()),
            .latency_ms = median(rounds(divide_up(frames, 4), rig.round_trip())),
            .copy_ms = median(rounds(frames, copy)),
            .stages = time_stages(rig, frames),
            .device_bytes = rig.chain_bytes()};
}

std::string to_json(const Result& result, const Device& device)
{
    using Json = nlohmann::ordered_json;
    Json stages = Json::array();
    for (const StageResult& stage : result.stages)
        stages.push_back({{"id", stage.id},
                          {"ms", stage.ms},
                          {"launches", stage.launches},
                          {"bytes_per_pixel", stage.bytes_per_pixel}});
    const Json json = {{"device", device.info().name},
                       {"schedule", device.schedule().name},
                       {"width", result.size.width},
                       {"height", result.size.height},
                       {"frames", result.frames},
                       {"ms_per_frame", median(result.rounds_ms)},
                       {"rounds_ms", result.rounds_ms},
                       {"latency_ms", result.latency_ms},
                       {"copy_ms", result.copy_ms},
                       {"launches", result.total().launches},
                       {"bytes_per_pixel", result.total().bytes_per_pixel},
                       {"device_bytes", result.device_bytes},
                       {"stages", stages}};
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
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
        measure(*device, config.chain, load_footage(*device, options.input), options.frames);
    print(options.json ? to_json(result, *device) : to_table(result, *device));
}

} // namespace ungrain::tool

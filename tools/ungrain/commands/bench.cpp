#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/printable.h"
#include "isp/frame_copier.h"
#include "isp/scratch_frame.h"
#include "media/pattern/pattern.h"
#include "settings/config.h"
#include "settings/tuning.h"
#include "tools/bench/chain_timer.h"
#include "tools/bench/schedule_search.h"
#include "tools/common/print.h"
#include "tools/ungrain/commands.h"
#include "tools/ungrain/options.h"
#include "tools/ungrain/warnings.h"

namespace ungrain::tool {

namespace {

using namespace ungrain::bench;

/// One frame, used again and again, would stay in a cache that a camera's frames are never in.
constexpr size_t kDistinctFrames = 6;
constexpr Size kPatternSize{1920, 1080};

FrameLoop render_pattern(Device& device, Size size)
{
    FrameLoop loop{{Layout::packed(PixelFormat::Nv12, size), Pattern::kColor}};
    const Layout& layout = loop.format.layout;
    const Pattern pattern(size);
    for (size_t i = 0; i < kDistinctFrames; ++i)
        pattern.render(i, PatternConfig{}.sigma, layout,
                       loop.frames.emplace_back(device, layout.bytes()).memory());
    return loop;
}

FrameLoop read_or_render(Device& device, const InputOptions& options)
{
    const ClipOptions clip = clip_options(options);
    if (options.path.empty()) {
        if (clip.format || clip.stride != 0 || clip.chroma_offset != 0 || clip.range || clip.matrix)
            throw UsageError("--format, --stride, --chroma-offset, --range and --matrix describe --input, "
                             "which is missing");
        return render_pattern(device, clip.size.value_or(kPatternSize));
    }
    ClipReader reader(options.path, clip);
    FrameLoop loop{.format = reader.format(), .gain = reader.info().gain};
    while (loop.frames.size() < kDistinctFrames) {
        SharedBuffer frame(device, loop.format.layout.bytes());
        if (!reader.read(frame.memory()))
            break;
        loop.frames.push_back(std::move(frame));
    }
    warn_of(reader);
    if (loop.frames.empty())
        reader.fail_no_frames();
    return loop;
}

/// The frames to time `chain` on: the first of --input or, without that, of the noisy pattern.
FrameLoop load_loop(Device& device, const ChainConfig& chain, const BenchOptions& options)
{
    FrameLoop loop = read_or_render(device, options.input);
    loop.gain = options.chain.gain_or(loop.gain);
    warn_if_gain_is_missing(chain, loop.gain);
    return loop;
}

struct StageResult {
    std::string id;
    double ms = 0;
    double launches = 0;
    double bytes_per_pixel = 0;
};

/// Each time is for one frame.
struct Timing {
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

Timing time_chain(Device& device, const ChainConfig& config, FrameLoop loop, int frames)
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

std::string timing_json(const Timing& result, const Device& device)
{
    Json stages = Json::array();
    for (const StageResult& stage : result.stages)
        stages.push_back({{"id", stage.id},
                          {"time_ms", stage.ms},
                          {"launches", stage.launches},
                          {"bytes_per_pixel", stage.bytes_per_pixel}});
    return json_text({{"device", device.info().name},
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
                      {"stages", stages}});
}

std::string timing_table(const Timing& result, const Device& device)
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

/// Runs a chain in one schedule after another, and holds each to the picture of the first.
class ScheduleTimer {
public:
    ScheduleTimer(Device& device, const ChainConfig& config, const BenchOptions& options)
        : device_(device), config_(config), loop_(load_loop(device, config, options)), frames_(options.frames)
    {
    }

    Size size() const { return loop_.format.layout.size; }

    double measure(const Schedule& schedule, double hopeless_ms)
    {
        device_.set_schedule(schedule);
        ChainTimer timer(device_, config_, loop_);
        timer.chain().warm_up();
        double quickest = timer.time(1, timer.round_trip());
        for (size_t i = 1; i < loop_.frames.size(); ++i) {
            quickest = std::min(quickest, timer.time(1, timer.round_trip()));
            if (quickest > hopeless_ms + first_latency_ms_)
                return quickest;
        }

        if (wanted_.empty()) {
            wanted_.assign(timer.picture().begin(), timer.picture().end());
            first_latency_ms_ = quickest;
        } else if (const auto difference = mismatch(timer.picture(), wanted_)) {
            throw Error(*difference);
        }
        return timer.time(frames_ > 0 ? frames_ : frames_in_round(quickest), timer.filter());
    }

private:
    Device& device_;
    const ChainConfig& config_;
    FrameLoop loop_;
    int frames_;
    std::vector<uint8_t> wanted_; ///< After the last frame, when a temporal stage has a history.
    double first_latency_ms_ = 0; ///< A bound on the transfers, which are no fault of a schedule.
};

std::string search_json(const ScheduleSearch::Result& result, const Device& device, const std::string& path)
{
    const auto describe = [](const Trial& trial) {
        return trial.problem.empty() ? Json{{"schedule", trial.schedule.name}, {"ms_per_frame", trial.ms}}
                                     : Json{{"schedule", trial.schedule.name}, {"error", trial.problem}};
    };
    Json trials = Json::array();
    for (const Trial& trial : result.trials)
        trials.push_back(describe(trial));
    return json_text({{"device", device.info().name},
                      {"trials", trials},
                      {"own", describe(result.own)},
                      {"best", describe(result.best)},
                      {"file", path}});
}

std::string verdict(const ScheduleSearch::Result& result)
{
    const auto& [trials, own, best] = result;
    if (best.schedule.name == own.schedule.name)
        return fmt::format("None is clearly faster than the device's own schedule, {}.", own.schedule.name);
    return fmt::format(
        "Timed alternately, {} needs {:.3f} ms, and the device's own schedule, {}, needs {:.3f} ms.",
        best.schedule.name, best.ms, own.schedule.name, own.ms);
}

void tune_schedule(const Config& config, const BenchOptions& options)
{
    std::vector<Schedule> starts(schedules().begin(), schedules().end());
    if (!options.chain.schedule.empty())
        starts = {find_schedule(options.chain.schedule)};

    Device device(config.device);
    const Schedule own = device.schedule();
    ScheduleTimer timer(device, config.chain, options);
    const TuningFile file(device.info());
    file.prepare();
    const std::string workload =
        fmt::format("{} at {}x{}", options.chain.config, timer.size().width, timer.size().height);
    if (!options.json)
        print(fmt::format("Tuning {} on {}. Each schedule compiles the chain anew.\n\n", workload,
                          device.info().name));

    ScheduleSearch search(
        [&](const Schedule& schedule, double limit) { return timer.measure(schedule, limit); },
        [&](const Trial& trial) {
            if (!options.json)
                print(trial.problem.empty()
                          ? fmt::format("{:<20} {:9.3f} ms\n", trial.schedule.name, trial.ms)
                          : fmt::format("{:<20} skipped: {}\n", trial.schedule.name, trial.problem));
        });
    const ScheduleSearch::Result result = search.run(own, starts);
    file.save({result.best.schedule, workload});
    print(options.json ? search_json(result, device, file.path())
                       : fmt::format("\n{}\nSaved in {}\n", verdict(result), printable(file.path())));
}

} // namespace

void bench(const BenchOptions& options)
{
    const Config config = load_config(options.chain.config, options.chain.overrides);
    if (options.tune) {
        tune_schedule(config, options);
        return;
    }
    const auto device = open_device(config.device, options.chain.schedule);
    const Timing result =
        time_chain(*device, config.chain, load_loop(*device, config.chain, options), options.frames);
    print(options.json ? timing_json(result, *device) : timing_table(result, *device));
}

} // namespace ungrain::tool

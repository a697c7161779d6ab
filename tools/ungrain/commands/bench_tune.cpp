#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/printable.h"
#include "settings/config.h"
#include "settings/tuning.h"
#include "tools/bench/schedule_search.h"
#include "tools/common/json.h"
#include "tools/common/print.h"
#include "tools/ungrain/bench_input.h"
#include "tools/ungrain/commands.h"

namespace ungrain::tool {

namespace {

using namespace ungrain::bench;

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

void print_trial(const Trial& trial)
{
    print(trial.problem.empty() ? fmt::format("{:<20} {:9.3f} ms\n", trial.schedule.name, trial.ms)
                                : fmt::format("{:<20} skipped: {}\n", trial.schedule.name, trial.problem));
}

std::string to_json(const ScheduleSearch::Result& result, const Device& device, const std::string& path)
{
    const auto describe = [](const Trial& trial) {
        return trial.problem.empty() ? Json{{"schedule", trial.schedule.name}, {"ms_per_frame", trial.ms}}
                                     : Json{{"schedule", trial.schedule.name}, {"error", trial.problem}};
    };
    Json trials = Json::array();
    for (const Trial& trial : result.trials)
        trials.push_back(describe(trial));
    const Json json = {{"device", device.info().name},
                       {"trials", trials},
                       {"own", describe(result.own)},
                       {"best", describe(result.best)},
                       {"file", path}};
    return json_text(json);
}

std::string verdict(const ScheduleSearch::Result& result)
{
    const auto& [trials, own, best] = result;
    if (best.schedule.name == own.schedule.name)
        return fmt::format("None is clearly faster than the device's own schedule, {}.", own.schedule.name);
    return fmt::format("Taking turns, {} needs {:.3f} ms, and the device's own, {}, {:.3f} ms.",
                       best.schedule.name, best.ms, own.schedule.name, own.ms);
}

} // namespace

void bench_tune(const BenchOptions& options)
{
    const Config config = load_config(options.chain.config, options.chain.overrides);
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
                print_trial(trial);
        });
    const ScheduleSearch::Result result = search.run(own, starts);
    file.save({result.best.schedule, workload});
    print(options.json ? to_json(result, device, file.path())
                       : fmt::format("\n{}\nSaved in {}\n", verdict(result), printable(file.path())));
}

} // namespace ungrain::tool

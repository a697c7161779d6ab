#include "tools/autotune/tune.h"

#include <algorithm>

#include "tools/autotune/grain.h"
#include "tools/autotune/material.h"
#include "tools/autotune/scorer.h"

namespace ungrain::autotune {

namespace {

using namespace ungrain::bench;

/// Rounding to 8 bits alone measures 0.3.
constexpr float kLeastSigma = 0.6F;
/// The improvement in dB needed to replace the initial settings. An improvement on the test scene carries
/// over only partly to real footage.
constexpr double kLeastImprovement = 0.01;
constexpr double kLeastImprovementOnScene = 1;

/// Times whole chains as `bench` does, in shorter rounds. Real parameters hardly affect the time, so one
/// measurement is kept for all chains that build alike, and the report shows the time that the search used.
struct Stopwatch {
    Device& device;
    FrameLoop& loop;
    const NoiseConfig& noise;
    std::vector<std::pair<ChainConfig, double>> times;

    double ms(const Stages& stages)
    {
        const ChainConfig config{stages, noise};
        for (const auto& [known, ms] : times)
            if (known.builds_like(config))
                return ms;
        ChainTimer timer(device, config, loop);
        timer.time(static_cast<int>(loop.frames.size()), timer.round_trip());
        const int frames = divide_up(frames_in_round(timer.time(1, timer.filter())), kRounds);
        return times.emplace_back(config, median(timer.time_rounds(frames, timer.filter()))).second;
    }
};

bool is_clean(const Report& report)
{
    return report.noise && std::max(sigma_at(report.noise->luma, report.brightness),
                                    sigma_at(report.noise->chroma, report.brightness)) < kLeastSigma;
}

} // namespace

Report tune_on(Device& device, Material& material, const ChainConfig& start,
               std::span<const std::string> kept, std::optional<double> budget_ms,
               const std::function<void()>& on_trial)
{
    const Knobs knobs(start.stages, material.loop.gain.value_or(1), kept);
    const Take take = material.noise ? stand_in(material.take, *material.noise) : material.take;
    Scorer scorer(device, take, start);
    Stopwatch stopwatch{device, material.loop, start.noise, {}};
    const auto entry = [&](const Stages& stages) {
        return Report::Entry{stages, scorer.held_out(stages), stopwatch.ms(stages)};
    };
    Report report{.device = device.info().name,
                  .size = material.loop.format.layout.size,
                  .frames = take.frames.size(),
                  .held_out_frames = scorer.held_out_frames(),
                  .noise = material.noise,
                  .brightness = brightness(material.take),
                  .budget_ms = budget_ms,
                  .unfiltered = scorer.unfiltered(),
                  .start = entry(start.stages)};
    report.result = report.start;
    const bool too_slow = budget_ms && report.start.ms > *budget_ms;
    if (is_clean(report) && !too_slow) {
        report.outcome = Report::Outcome::NoNoise;
        return report;
    }

    const Judge judge{[&](const Stages& stages) {
                          on_trial();
                          return scorer.tuning(stages);
                      },
                      [&](const Stages& stages) { return stopwatch.ms(stages); }};
    const Found found = search(knobs, judge, budget_ms);
    report.trials = found.trials;
    report.builds = found.builds;
    const Report::Entry result = entry(found.stages);
    const Quality& floor = report.start.quality;
    const double improvement = result.quality.merit(floor) - floor.merit(floor);
    if (too_slow || improvement >= (material.noise ? kLeastImprovementOnScene : kLeastImprovement)) {
        report.result = result;
        report.outcome = too_slow ? Report::Outcome::Fitted : Report::Outcome::Improved;
    }
    return report;
}

} // namespace ungrain::autotune

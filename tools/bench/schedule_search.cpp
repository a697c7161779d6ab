#include "tools/bench/schedule_search.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "base/error.h"
#include "tools/bench/chain_timer.h"

namespace ungrain::bench {

namespace {

/// No change of tile or group makes up for being this many times slower than the best.
constexpr double kHopeless = 3;
constexpr size_t kChallengers = 3;
/// A smaller gain is likelier to be luck.
constexpr double kClearGain = 1.03;

constexpr double kNever = std::numeric_limits<double>::infinity();

} // namespace

ScheduleSearch::Result ScheduleSearch::run(const Schedule& own, std::span<const Schedule> starts)
{
    trials_ = {{own, measure_(own, kNever)}};
    report_(trials_[0]);

    std::vector<Trial> started;
    for (const Schedule& schedule : starts)
        started.push_back(attempt(schedule));
    std::ranges::sort(started, {}, &Trial::ms);
    for (const Trial& start : started)
        if (start.problem.empty() && start.ms <= hopeless_ms())
            for (const Schedule& variant : variants_of(start.schedule))
                attempt(variant);

    const std::vector<Trial> finalists = run_final();
    const Trial& fastest = *std::ranges::min_element(finalists, {}, &Trial::ms);
    return {trials_, finalists[0], fastest.ms * kClearGain < finalists[0].ms ? fastest : finalists[0]};
}

Trial ScheduleSearch::attempt(const Schedule& schedule)
{
    for (const Trial& earlier : trials_)
        if (earlier.schedule.name == schedule.name)
            return earlier;
    Trial trial{schedule};
    try {
        trial.ms = measure_(schedule, hopeless_ms());
    } catch (const Error& error) {
        const std::string_view text = error.what();
        trial.problem = text.substr(0, text.find('\n')); // Without a compiler's log.
    }
    report_(trial);
    return trials_.emplace_back(trial);
}

double ScheduleSearch::hopeless_ms() const
{
    double best = kNever;
    for (const Trial& trial : trials_)
        if (trial.problem.empty())
            best = std::min(best, trial.ms);
    return kHopeless * best;
}

/// The trials ran minutes apart, while clocks and load changed. So the device's own schedule, which comes
/// first, and the few that beat it are timed again, alternately.
std::vector<Trial> ScheduleSearch::run_final()
{
    std::vector<Trial> finalists = trials_;
    std::erase_if(finalists,
                  [&](const Trial& trial) { return !trial.problem.empty() || trial.ms > trials_[0].ms; });
    std::ranges::sort(finalists.begin() + 1, finalists.end(), {}, &Trial::ms);
    finalists.resize(std::min(finalists.size(), 1 + kChallengers));
    if (finalists.size() == 1)
        return finalists;

    std::vector<std::vector<double>> times(finalists.size());
    for (int round = 0; round < kRounds; ++round)
        for (size_t i = 0; i < finalists.size(); ++i)
            times[i].push_back(measure_(finalists[i].schedule, kNever));
    for (size_t i = 0; i < finalists.size(); ++i)
        finalists[i].ms = median(times[i]);
    return finalists;
}

std::optional<std::string> mismatch(std::span<const uint8_t> a, std::span<const uint8_t> b)
{
    // Where a threshold or the choice of a motion vector tips, a few samples may be far off.
    constexpr int kNear = 4;
    constexpr double kMaxFarShare = 0.001;
    constexpr double kMaxRms = 0.75;

    double squares = 0;
    double far = 0;
    for (size_t i = 0; i < a.size(); ++i) {
        const int difference = std::abs(a[i] - b[i]);
        squares += difference * difference;
        far += difference > kNear ? 1 : 0;
    }
    const auto count = static_cast<double>(a.size());
    const double rms = std::sqrt(squares / count);
    if (rms <= kMaxRms && far / count <= kMaxFarShare)
        return std::nullopt;
    return fmt::format("its picture differs by {:.2f} RMS, and in {:.2f} % of the samples by more than {}",
                       rms, 100 * far / count, kNear);
}

} // namespace ungrain::bench

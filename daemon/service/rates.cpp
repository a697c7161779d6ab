#include "daemon/service/rates.h"

#include <cmath>

#include <fmt/core.h>

namespace ungrain {
namespace {

constexpr size_t kSamples = 4;
constexpr double kHeadroom = 0.9;

/// Of the frames between two samples of one chain.
void fill_times(Status& status, const Profile& from, const Profile& to)
{
    const auto frames = static_cast<double>(to.frames - from.frames);
    if (frames == 0)
        return;
    status.frame_ms = to_ms(to.elapsed - from.elapsed) / frames;
    for (const Chain::Cost& cost : to.costs) {
        const auto old = std::ranges::find(from.costs, cost.id, &Chain::Cost::id);
        const uint64_t spent =
            cost.meter.nanoseconds - (old == from.costs.end() ? 0 : old->meter.nanoseconds);
        status.stages.push_back({cost.id, static_cast<double>(spent) / 1e6 / frames});
    }
}

} // namespace

void Rates::sample(const Pipeline::Statistics& totals)
{
    if (!samples_.empty() && samples_.back().profile.generation != totals.profile.generation)
        samples_.clear();
    if (totals.frames > (samples_.empty() ? 0 : samples_.back().frames))
        samples_.push_back(totals);
    if (samples_.size() > kSamples)
        samples_.pop_front();
}

void Rates::fill(Status& status, const Pipeline::Statistics& totals, Clock::time_point now) const
{
    const bool sampled = !samples_.empty() && samples_.front().frames < totals.frames;
    const bool same_chain = sampled && samples_.front().profile.generation == totals.profile.generation;
    fill_times(status, same_chain ? samples_.front().profile : Profile{}, totals.profile);

    if (sampled)
        status.fps = 1000 * static_cast<double>(totals.frames - samples_.front().frames) /
                     to_ms(totals.last_end - samples_.front().last_end);
    else if (totals.frames > 1)
        status.fps = totals.fps();
    // The rate must not stay up when the frames have stopped.
    const double silence_ms = to_ms(now - totals.last_end);
    if (silence_ms > 1000 && silence_ms * status.fps > 3000)
        status.fps = 0;
}

std::optional<std::string> Rates::advise(Size size)
{
    if (samples_.size() < kSamples || advised_ == samples_.back().profile.generation)
        return std::nullopt;
    // Advise only if every interval lost frames, not after a single hiccup.
    const auto lost_none = [](const auto& a, const auto& b) { return a.superseded == b.superseded; };
    if (std::ranges::adjacent_find(samples_, lost_none) != samples_.end())
        return std::nullopt;

    const Pipeline::Statistics& first = samples_.front();
    const Pipeline::Statistics& last = samples_.back();
    const auto offered = [](const auto& each) { return each.frames + each.superseded + each.missed; };
    const double period_ms =
        to_ms(last.last_end - first.last_end) / static_cast<double>(offered(last) - offered(first));
    Status times;
    fill_times(times, first.profile, last.profile);
    if (times.frame_ms <= period_ms)
        return std::nullopt;

    advised_ = last.profile.generation;
    const double share = kHeadroom * period_ms / times.frame_ms;
    const auto side = [&](int now) {
        return std::max(16, static_cast<int>(now * std::sqrt(share)) / 16 * 16);
    };
    std::string text = fmt::format(
        "the chain takes {:.1f} ms a frame and one comes every {:.1f} ms, so frames are dropped evenly. "
        "What would fit: {:.3g} frames a second, or a size of about {}x{}, or a chain {:.1f} times as fast",
        times.frame_ms, period_ms, 1000 * share / period_ms, side(size.width), side(size.height), 1 / share);
    const auto slowest = std::ranges::max_element(times.stages, {}, &Status::StageTime::ms);
    if (slowest != times.stages.end())
        text += fmt::format(" (its slowest stage is {}, at {:.1f} ms)", slowest->id, slowest->ms);
    return text;
}

} // namespace ungrain

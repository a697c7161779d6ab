#include "tools/autotune/search.h"

#include <cmath>
#include <map>
#include <set>

#include <fmt/core.h>

#include "base/error.h"
#include "tools/autotune/line.h"

namespace ungrain::autotune {

namespace {

using Group = Knobs::Group;

/// The improvement in dB needed to change a value. Changing an integer may cost time, so it needs more.
constexpr double kMargin = 0.003;
constexpr double kWholeMargin = 0.02;
/// Times vary, so a chain is made slower only up to this fraction of the budget.
constexpr double kHeadroom = 0.95;
/// The score of a candidate that is too slow, or for which no trial or build is left.
constexpr Quality kRefused{-1000, -1000};

/// Every strength that could make sense, a doubling apart: the start may lie where nothing changes.
std::vector<double> ladder(const Knob& knob)
{
    std::vector<double> values;
    for (int position = knob.in_sigma ? -2 : 0; position <= (knob.in_sigma ? 3 : 7); ++position)
        values.push_back(knob.value_at(position));
    return values;
}

class Search {
public:
    Search(const Knobs& knobs, const Judge& judge, std::optional<double> budget_ms)
        : knobs_(knobs), judge_(judge), budget_ms_(budget_ms)
    {
    }

    Found run()
    {
        Setting best = knobs_.start();
        const bool too_slow = budget_ms_ && ms(best) > *budget_ms_;
        if (too_slow)
            require_any_fit();
        const Quality start = measure(best);
        floor_ = too_slow ? Quality{} : start;

        // Each phase leaves some trials to the next.
        limit_ = kMaxTrials * 3 / 10;
        best = better(bracket(best), bracket(with_usual(best, false)), kMargin);
        if (too_slow)
            best = fit(best);
        limit_ = kMaxTrials / 2;
        best = sweep(best, false, 0.5);
        limit_ = kMaxTrials * 3 / 4;
        if (const Setting usual = with_usual(best, true); usual != best)
            best = better(best, settle(usual, {}), kWholeMargin);
        best = sweep(best, true, 1);
        limit_ = kMaxTrials;
        best = sweep(best, false, 0.25);
        best = sweep(best, true, 1);
        best = sweep(best, false, 0.125);
        return {knobs_.stages(best), trials(), builds()};
    }

private:
    int trials() const { return static_cast<int>(qualities_.size()); }
    int builds() const { return static_cast<int>(built_.size()) - 1; }

    /// The part of a setting that decides what is built, and so the time.
    Setting shape(Setting setting) const
    {
        for (size_t i = 0; i < knobs_.size(); ++i)
            setting[i] = knobs_[i].is_whole() ? setting[i] : knobs_[i].start;
        return setting;
    }

    double ms(const Setting& setting)
    {
        const Setting key = shape(setting);
        built_.insert(key);
        if (!times_.contains(key))
            times_[key] = judge_.ms(knobs_.stages(key));
        return times_[key];
    }

    Quality measure(const Setting& setting)
    {
        built_.insert(shape(setting));
        if (!qualities_.contains(setting))
            qualities_[setting] = judge_.quality(knobs_.stages(setting));
        return qualities_[setting];
    }

    /// As measure(), within the limits.
    Quality quality(const Setting& setting)
    {
        const bool is_new = !qualities_.contains(setting);
        if (is_new && trials() >= limit_)
            return kRefused;
        if (shape(setting) != accepted_shape_) {
            if (builds() >= kMaxBuilds && !built_.contains(shape(setting)))
                return kRefused;
            if (budget_ms_ && ms(setting) > kHeadroom * *budget_ms_)
                return kRefused;
        }
        return measure(setting);
    }

    Setting better(const Setting& old, const Setting& candidate, double margin)
    {
        return quality(candidate).merit(floor_) > quality(old).merit(floor_) + margin ? candidate : old;
    }

    double score(const Knob& knob, const Quality& quality) const
    {
        return knob.affects == Knob::Affects::Luma     ? quality.luma
               : knob.affects == Knob::Affects::Chroma ? quality.chroma
                                                       : quality.merit(floor_);
    }

    /// Moves one group to its best. Strengths depend on all else, so after any other move they are settled
    /// before it is judged. That follows a ridge which no single knob could climb.
    Setting climb(Setting best, const Group& group, double step, bool wide = false)
    {
        const Knob& first = knobs_[group[0]];
        const double margin = first.is_whole() ? kWholeMargin : kMargin;
        std::vector<Line> lines;
        for (const size_t i : group)
            lines.emplace_back(knobs_[i], best[i], score(knobs_[i], quality(best)), step, margin,
                               wide ? ladder(knobs_[i]) : std::vector<double>{});
        for (bool open = true; open;) {
            Setting probe = best;
            open = false;
            for (size_t i = 0; i < group.size(); ++i) {
                const std::optional<double> next = lines[i].next();
                probe[group[i]] = next.value_or(lines[i].best());
                open = open || next;
            }
            if (probe != best && !first.is_strength())
                probe = settle(probe, first.stage);
            for (size_t i = 0; i < group.size(); ++i)
                lines[i].tell(probe[group[i]], score(knobs_[group[i]], quality(probe)));
            // A luma knob that wins by its margin must not fail for its weight.
            best = better(best, probe, first.affects == Knob::Affects::Both ? margin : margin / 4);
        }
        return best;
    }

    /// Moves the strengths of one stage, or of all, to their best.
    Setting settle(Setting best, std::optional<size_t> stage)
    {
        for (const Group& group : knobs_.groups())
            if (const Knob& knob = knobs_[group[0]];
                knob.is_strength() && knob.stage == stage.value_or(knob.stage))
                best = climb(best, group, 0.2);
        return best;
    }

    /// Hill-climbs along each real parameter, or each integer one.
    Setting sweep(Setting best, bool whole, double step)
    {
        for (const Group& group : knobs_.groups())
            if (knobs_[group[0]].is_whole() == whole)
                best = climb(best, group, step);
        return best;
    }

    /// The last stage comes first: while it is far too strong, it hides what the others do.
    Setting bracket(Setting best)
    {
        for (auto group = knobs_.groups().rbegin(); group != knobs_.groups().rend(); ++group)
            if (knobs_[group->front()].is_strength())
                best = climb(best, *group, 1, true);
        return best;
    }

    /// With the tables' defaults for the integers, or for the real parameters other than strengths.
    Setting with_usual(Setting setting, bool whole) const
    {
        for (size_t i = 0; i < knobs_.size(); ++i)
            if (knobs_[i].is_whole() == whole && !knobs_[i].is_strength())
                setting[i] = std::clamp(knobs_[i].usual, knobs_[i].min, knobs_[i].max);
        return setting;
    }

    /// Lower numbers and earlier choices are taken to be quicker.
    void require_any_fit()
    {
        Setting quickest = knobs_.start();
        for (size_t i = 0; i < knobs_.size(); ++i)
            if (knobs_[i].is_whole())
                quickest[i] = knobs_[i].min;
        if (ms(quickest) > *budget_ms_)
            throw Error(
                fmt::format("no setting of this chain fits {:g} ms a frame on this device: the least is "
                            "{:.3g} ms. Raise --budget-ms, take out a stage, or use smaller frames",
                            *budget_ms_, std::min(ms(quickest), ms(knobs_.start()))));
    }

    /// Lowers integer parameters until the chain fits, always the one that loses the least for the time it
    /// saves. At worst that ends at the quickest setting, which is known to fit.
    Setting fit(Setting setting)
    {
        const auto lowered = [&](size_t i) {
            Setting next = setting;
            next[i] = knobs_[i].moved(next[i], -1);
            return next;
        };
        // A price is kept while other knobs move, since each costs a build.
        std::map<size_t, double> prices;
        while (ms(setting) > *budget_ms_) {
            for (size_t i = 0; i < knobs_.size(); ++i) {
                if (!knobs_[i].is_whole() || setting[i] == knobs_[i].min || prices.contains(i))
                    continue;
                const double loss = measure(setting).merit({}) - measure(lowered(i)).merit({});
                const double saved = 1 - ms(lowered(i)) / ms(setting);
                prices[i] = std::max(loss, kMargin) / std::max(saved, 0.001);
            }
            const auto cheapest =
                std::ranges::min_element(prices, {}, [](auto& price) { return price.second; });
            setting = lowered(cheapest->first);
            prices.erase(cheapest);
        }
        accepted_shape_ = shape(setting);
        measure(setting);
        return setting;
    }

    const Knobs& knobs_;
    const Judge& judge_;
    const std::optional<double> budget_ms_;
    Setting accepted_shape_ = knobs_.start(); ///< It needs no headroom.
    Quality floor_;
    int limit_ = 0; ///< Of trials, by the end of this phase.
    std::map<Setting, Quality> qualities_;
    std::map<Setting, double> times_;
    std::set<Setting> built_;
};

} // namespace

Found search(const Knobs& knobs, const Judge& judge, std::optional<double> budget_ms)
{
    return Search(knobs, judge, budget_ms).run();
}

} // namespace ungrain::autotune

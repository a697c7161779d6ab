#include "tools/autotune/knobs.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/error.h"

namespace ungrain::autotune {

namespace {

using Affects = Knob::Affects;

/// A search never turns a plane off.
constexpr double kLeast = 0.05;

/// Rounds to two significant digits, or to steps of 0.05 between 1.0 and 2.0, where 0.1 would be too coarse.
double typed(double value)
{
    if (value <= 0)
        return value;
    const double digits = 1 - std::floor(std::log10(value));
    const double scale = std::pow(10, std::abs(digits));
    const double leading = digits < 0 ? value / scale : value * scale;
    const double rounded = leading < 20 ? std::round(2 * leading) / 2 : std::round(leading);
    return digits < 0 ? rounded * scale : rounded / scale;
}

Affects affects(std::string_view name)
{
    return name.starts_with("luma")     ? Affects::Luma
           : name.starts_with("chroma") ? Affects::Chroma
                                        : Affects::Both;
}

/// The name without its plane.
std::string_view role(const Knob& knob)
{
    const std::string_view name = knob.spec->name;
    return name.substr(std::min(name.find('_'), name.size()));
}

Amount as_amount(const Params& params, const ParamSpec& spec)
{
    if (spec.type == ParamType::Integer)
        return {static_cast<double>(params.integer(spec.name))};
    if (spec.type == ParamType::Choice)
        return {static_cast<double>(params.choice(spec.name))};
    if (const auto* list = std::get_if<std::vector<Amount>>(&params.get(spec.name)))
        return std::ranges::max(*list, {}, &Amount::value);
    return params.amount(spec.name);
}

bool is_off(const Params& params, Affects plane)
{
    return plane != Affects::Both && std::ranges::any_of(params.table(), [&](const ParamSpec& spec) {
               return affects(spec.name) == plane && std::holds_alternative<Amount>(spec.initial) &&
                      as_amount(params, spec).value == 0;
           });
}

bool is_length_of_a_list(const Params& params, std::string_view name)
{
    return std::ranges::any_of(params.table(), [&](const ParamSpec& spec) {
        return spec.length == name && std::holds_alternative<std::vector<Amount>>(params.get(spec.name));
    });
}

Knob describe(size_t stage, const Params& params, const ParamSpec& spec)
{
    const Amount amount = as_amount(params, spec);
    Knob knob{stage,
              &spec,
              affects(spec.name),
              amount.value,
              as_amount(Params(params.table()), spec).value,
              spec.min,
              spec.max,
              false,
              amount.in_sigma};
    if (spec.type == ParamType::Choice)
        knob.max = static_cast<double>(spec.choices.size() - 1);
    if (knob.is_whole())
        return knob;
    knob.logarithmic =
        knob.is_strength() || !amount.by_gain.empty() || (spec.min > 0 && spec.max > 8 * spec.min);
    if (knob.min == 0 && (knob.logarithmic || knob.affects != Affects::Both))
        knob.min = std::min(kLeast, knob.start);
    return knob;
}

void scale(Amount& amount, double factor, const ParamSpec& spec)
{
    const auto apply = [&](double& value) { value = std::clamp(typed(value * factor), spec.min, spec.max); };
    apply(amount.value);
    for (Amount::Point& point : amount.by_gain)
        apply(point.value);
    amount.follow(1);
}

ParamValue turned(ParamValue param, const Knob& knob, double value)
{
    if (knob.spec->type == ParamType::Integer)
        return static_cast<int>(value);
    if (knob.spec->type == ParamType::Choice)
        return std::string(knob.spec->choices[static_cast<size_t>(value)]);
    if (auto* list = std::get_if<std::vector<Amount>>(&param))
        for (Amount& amount : *list)
            scale(amount, value / knob.start, *knob.spec);
    else if (auto& amount = std::get<Amount>(param); amount.by_gain.empty())
        amount.value = value;
    else
        scale(amount, value / knob.start, *knob.spec);
    return param;
}

std::string key_of(const StageConfig& stage, const ParamSpec& spec)
{
    return fmt::format("{}.{}", stage.id, spec.name);
}

/// Added latency is a cost that no score shows.
bool sets_the_delay(const StageConfig& stage, const ParamSpec& spec)
{
    if (spec.type != ParamType::Integer || spec.unit != "frames")
        return false;
    Params least = stage.params;
    Params most = stage.params;
    least.set(spec.name, static_cast<int>(spec.min));
    most.set(spec.name, static_cast<int>(spec.max));
    return stage.type->traits.delay(least) != stage.type->traits.delay(most);
}

void check_kept(const Stages& stages, const std::string& key)
{
    std::string ids;
    for (const StageConfig& stage : stages) {
        ids += (ids.empty() ? "" : ", ") + stage.id;
        for (const ParamSpec& spec : stage.params.table())
            if (key == stage.id || key == key_of(stage, spec))
                return;
    }
    throw UsageError(
        fmt::format("--keep takes one of the chain's stages ({}) or a STAGE.PARAMETER, not '{}'", ids, key));
}

} // namespace

double Knob::position(double value) const
{
    return logarithmic ? std::log2(value) : 4 * value / (max - min);
}

double Knob::value_at(double position) const
{
    const double value = logarithmic ? std::exp2(position) : std::round(position * (max - min) * 25) / 100;
    return std::clamp(typed(value), min, max);
}

double Knob::moved(double value, double steps) const
{
    if (!is_whole())
        return value_at(position(value) + steps);
    // 1, 2, 3, 5, 8: each may cost a build, so they spread out.
    constexpr double kRatio = 1.5;
    return std::clamp(steps > 0 ? std::max(value + 1, std::round(value * kRatio))
                                : std::min(value - 1, std::round(value / kRatio)),
                      min, max);
}

Knobs::Knobs(Stages stages, double gain, std::span<const std::string> kept) : stages_(std::move(stages))
{
    for (const std::string& key : kept)
        check_kept(stages_, key);
    const auto is_kept = [&](const std::string& key) { return std::ranges::find(kept, key) != kept.end(); };
    for (size_t i = 0; i < stages_.size(); ++i) {
        const StageConfig& stage = stages_[i];
        Params params = stage.params;
        params.follow(gain);
        if (!stage.enabled || !stage.type->traits.denoises || is_kept(stage.id) ||
            (is_off(params, Affects::Luma) && is_off(params, Affects::Chroma)))
            continue;
        for (const ParamSpec& spec : params.table()) {
            const Knob knob = describe(i, params, spec);
            if (!is_kept(key_of(stage, spec)) && !is_off(params, knob.affects) &&
                !is_length_of_a_list(params, spec.name) && !sets_the_delay(stage, spec) &&
                !(knob.logarithmic && knob.start == 0))
                add(knob);
        }
    }
}

void Knobs::add(const Knob& knob)
{
    const auto twin = std::ranges::find_if(groups_, [&](const Group& group) {
        const Knob& other = knobs_[group[0]];
        return other.stage == knob.stage && other.affects != Affects::Both && knob.affects != Affects::Both &&
               other.affects != knob.affects && other.spec->type == knob.spec->type &&
               role(other) == role(knob);
    });
    (twin == groups_.end() ? groups_.emplace_back() : *twin).push_back(knobs_.size());
    knobs_.push_back(knob);
}

Setting Knobs::start() const
{
    Setting setting;
    for (const Knob& knob : knobs_)
        setting.push_back(knob.start);
    return setting;
}

Stages Knobs::stages(const Setting& setting) const
{
    Stages result = stages_;
    for (size_t i = 0; i < knobs_.size(); ++i) {
        const Knob& knob = knobs_[i];
        Params& params = result[knob.stage].params;
        if (setting[i] != knob.start)
            params.set(knob.spec->name, turned(params.get(knob.spec->name), knob, setting[i]));
    }
    return result;
}

} // namespace ungrain::autotune

#include "isp/params.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <fmt/core.h>

#include "base/text.h"
#include "isp/gain_curve.h"

namespace ungrain {
namespace {

template <class Values, class Visit>
void for_each_amount(Values& values, Visit visit)
{
    for (auto& value : values) {
        if (auto* amount = std::get_if<Amount>(&value))
            visit(*amount);
        else if (auto* list = std::get_if<std::vector<Amount>>(&value))
            std::for_each(list->begin(), list->end(), visit);
    }
}

bool amount_fits(const Amount& amount, const ParamSpec& spec)
{
    double last_gain = 0;
    for (const auto& [gain, value] : amount.by_gain)
        if (!std::isfinite(gain) || gain <= std::exchange(last_gain, gain) || !spec.admits(value))
            return false;
    return (!amount.by_gain.empty() || spec.admits(amount.value)) && (!amount.in_sigma || spec.takes_sigma());
}

bool value_fits(const ParamValue& value, const ParamSpec& spec)
{
    if (const auto* integer = std::get_if<int>(&value))
        return spec.type == ParamType::Integer && spec.admits(*integer);
    if (std::holds_alternative<bool>(value))
        return spec.type == ParamType::Flag;
    if (const auto* choice = std::get_if<std::string>(&value))
        return std::ranges::count(spec.choices, *choice) > 0;
    if (const auto* rectangle = std::get_if<Rectangle>(&value))
        return spec.type == ParamType::Rectangle && (value == spec.initial || spec.admits(*rectangle));
    if (const auto* size = std::get_if<Size>(&value))
        return spec.type == ParamType::Size && (value == spec.initial || spec.admits({0, 0, *size}));
    if (const auto* amount = std::get_if<Amount>(&value))
        return (spec.type == ParamType::Real || spec.takes_sigma()) && amount_fits(*amount, spec);
    return spec.type == ParamType::Strengths &&
           std::ranges::all_of(std::get<std::vector<Amount>>(value),
                               [&](const Amount& amount) { return amount_fits(amount, spec); });
}

} // namespace

bool ParamSpec::admits(double number) const
{
    return number >= min && number <= max && (type != ParamType::Integer || number == std::floor(number));
}

bool ParamSpec::admits(const Rectangle& rectangle) const
{
    const auto [x, y, size] = rectangle;
    return x >= 0 && x <= max && y >= 0 && y <= max && admits(size.width) && admits(size.height);
}

std::string ParamSpec::allowed() const
{
    if (is_in_pixels())
        return fmt::format("none, or {} with sides from {} to {}",
                           type == ParamType::Size ? "a size such as 960x540"
                                                   : "[x, y, width, height] in whole pixels,",
                           min, max);
    if (type == ParamType::Choice)
        return list_names(choices);
    if (type == ParamType::Flag)
        return "true or false";
    return fmt::format("{} to {}{}{}", min, max,
                       type == ParamType::Integer ? ", integer"
                       : takes_sigma()            ? ", or in sigma"
                                                  : "",
                       length.empty() ? "" : fmt::format(", or a list as long as `{}`", length));
}

void Amount::follow(double gain)
{
    if (by_gain.empty())
        return;
    const Between at = locate(by_gain, gain);
    value = std::lerp(by_gain[at.below].value, by_gain[at.above].value, at.fraction);
}

Params::Params(std::span<const ParamSpec> table) : table_(table)
{
    for (const ParamSpec& spec : table)
        values_.push_back(spec.initial);
}

void Params::set(const Changes& changes)
{
    Params next = *this;
    for (const auto& [name, value] : changes) {
        const size_t row = index(name);
        if (!value_fits(value, table_[row]))
            throw ParamError(table_[row], fmt::format("{} must be {}{}", name, table_[row].allowed(),
                                                      std::holds_alternative<Amount>(table_[row].initial)
                                                          ? "; a curve's gains must be above 0 and rise"
                                                          : ""));
        std::span changed(&(next.values_[row] = value), 1);
        for_each_amount(changed, [](Amount& amount) { amount.follow(1); });
    }
    for (const ParamSpec& spec : table_) {
        const auto* list = std::get_if<std::vector<Amount>>(&next.get(spec.name));
        if (list && std::ssize(*list) != next.integer(spec.length))
            throw ParamError(
                spec,
                fmt::format("{0} must be a number or a list of {1}, as {2} is {1}, but is a list of {3}",
                            spec.name, next.integer(spec.length), spec.length, list->size()));
    }
    *this = std::move(next);
}

int Params::choice(std::string_view name) const
{
    const auto& choices = table_[index(name)].choices;
    return static_cast<int>(std::find(choices.begin(), choices.end(), std::get<std::string>(get(name))) -
                            choices.begin());
}

void Params::follow(double gain)
{
    for_each_amount(values_, [&](Amount& amount) { amount.follow(gain); });
}

bool Params::follows_gain() const
{
    bool found = false;
    for_each_amount(values_, [&](const Amount& amount) { found = found || !amount.by_gain.empty(); });
    return found;
}

bool Params::follows_noise() const
{
    bool found = false;
    for_each_amount(values_, [&](const Amount& amount) { found = found || amount.in_sigma; });
    return found;
}

size_t Params::index(std::string_view name) const
{
    for (size_t i = 0; i < table_.size(); ++i)
        if (table_[i].name == name)
            return i;
    throw std::logic_error("no parameter is called " + std::string(name));
}

} // namespace ungrain

#include "isp/params.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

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

} // namespace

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

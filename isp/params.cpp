#include "isp/params.h"

#include <algorithm>
#include <stdexcept>

namespace ungrain {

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

size_t Params::index(std::string_view name) const
{
    for (size_t i = 0; i < table_.size(); ++i)
        if (table_[i].name == name)
            return i;
    throw std::logic_error("no parameter is called " + std::string(name));
}

} // namespace ungrain

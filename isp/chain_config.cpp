#include "isp/chain_config.h"

#include <algorithm>

#include "base/error.h"

namespace ungrain {

bool StageConfig::builds_like(const StageConfig& other) const
{
    return type == other.type && id == other.id && enabled == other.enabled &&
           std::ranges::all_of(params.table(), [&](const ParamSpec& spec) {
               return (spec.type != ParamType::Integer && spec.type != ParamType::Choice &&
                       !spec.is_in_pixels()) ||
                      params.get(spec.name) == other.params.get(spec.name);
           });
}

bool ChainConfig::builds_like(const ChainConfig& other) const
{
    return noise == other.noise &&
           std::ranges::equal(enabled_stages(), other.enabled_stages(),
                              [](const auto* a, const auto* b) { return a->builds_like(*b); });
}

bool ChainConfig::follows_gain() const
{
    return noise.profile.size() > 1 ||
           std::any_of(stages.begin(), stages.end(),
                       [](const StageConfig& stage) { return stage.enabled && stage.params.follows_gain(); });
}

std::vector<const StageConfig*> ChainConfig::enabled_stages() const
{
    std::vector<const StageConfig*> enabled;
    for (const StageConfig& stage : stages)
        if (stage.enabled)
            enabled.push_back(&stage);
    return enabled;
}

Size ChainConfig::output_size(Size input) const
{
    for (const StageConfig* stage : enabled_stages()) {
        try {
            input = stage->type->traits.output_size(stage->params, input);
        } catch (const ConfigError& error) {
            const std::string& where = stage->origin.text;
            throw ConfigError(where + (where.empty() ? "" : ": ") + error.what());
        }
    }
    return input;
}

ChainConfig ChainConfig::for_any_size() const
{
    ChainConfig result = *this;
    for (StageConfig& stage : result.stages)
        for (const ParamSpec& spec : stage.params.table())
            if (spec.is_in_pixels())
                stage.params.set(spec.name, spec.initial);
    return result;
}

} // namespace ungrain

#include "settings/config.h"
#include "tools/common/print.h"
#include "tools/ungrain/commands.h"

namespace ungrain::tool {

namespace {

Config checked(const CheckOptions& options)
{
    Config config = load_config(options.config, options.overrides);
    // Otherwise only the source can tell whether a crop fits.
    if (const auto size = std::visit([](const auto& source) { return source.size; }, config.source))
        config.chain.output_size(*size);
    return config;
}

} // namespace

void check(const CheckOptions& options)
{
    if (options.schema)
        print(config_schema());
    else if (options.reference)
        print(config_reference());
    else
        print(to_yaml(checked(options)));
}

} // namespace ungrain::tool

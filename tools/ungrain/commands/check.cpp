#include "settings/config.h"
#include "tools/common/print.h"
#include "tools/ungrain/commands.h"

namespace ungrain::tool {

void check(const CheckOptions& options)
{
    if (options.schema)
        print(config_schema());
    else if (options.reference)
        print(config_reference());
    else
        print(to_yaml(load_config(options.config, options.overrides)));
}

} // namespace ungrain::tool

#include "base/error.h"
#include "tools/ungrain/commands.h"

namespace ungrain::tool {

void serve_tuning(const TuneOptions& /*options*/)
{
    throw Error(
        "this ungrain was built without the tuning page. Install libcpp-httplib-dev, and build it with "
        "-DUNGRAIN_TUNE=ON");
}

} // namespace ungrain::tool

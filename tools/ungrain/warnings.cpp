#include "tools/ungrain/warnings.h"

#include "tools/common/print.h"

namespace ungrain::tool {

void warn(std::string_view text)
{
    tell("ungrain: warning", text);
}

void warn_of(ClipReader& reader)
{
    for (const std::string& warning : reader.take_warnings())
        warn(warning);
}

void warn_if_gain_is_missing(const ChainConfig& chain, std::optional<double> gain)
{
    if (chain.follows_gain() && !gain)
        warn("the input has no gain, so curves and noise profiles are read at gain 1; --gain sets another");
}

} // namespace ungrain::tool

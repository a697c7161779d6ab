#pragma once

#include <optional>
#include <string_view>

#include "isp/chain.h"
#include "media/clip/reader.h"
#include "tools/common/print.h"

namespace ungrain::tool {

/// Writes a line to standard error.
inline void warn(std::string_view text)
{
    tell("ungrain: warning", text);
}

/// Writes what the reader has to warn of.
inline void warn_of(ClipReader& reader)
{
    for (const std::string& warning : reader.take_warnings())
        warn(warning);
}

/// Warns if the chain depends on a gain, and neither the input nor --gain gave one.
inline void warn_if_gain_is_missing(const ChainConfig& chain, std::optional<double> gain)
{
    if (chain.follows_gain() && !gain)
        warn("the input has no gain, so curves and noise profiles are read at gain 1; --gain sets another");
}

} // namespace ungrain::tool

#pragma once

#include <optional>
#include <string_view>

#include "isp/chain.h"
#include "media/clip/reader.h"

namespace ungrain::tool {

/// Writes a line to standard error.
void warn(std::string_view text);
/// Writes what the reader has to warn of.
void warn_of(ClipReader& reader);
/// Warns if the chain depends on a gain, and neither the input nor --gain gave one.
void warn_if_gain_is_missing(const ChainConfig& chain, std::optional<double> gain);

} // namespace ungrain::tool

#pragma once

#include <string>

#include "isp/chain_config.h"
#include "isp/config/overrides.h"

namespace ungrain::config {

/// Reads the keys `chain` and `noise` of a file or a preset, and leaves its other keys to the caller. A noise
/// profile's relative path starts in `folder`, unless an override names it. Throws a ConfigError.
ChainConfig read_chain(Node root, const std::string& folder, const Overrides& overrides);

/// `chain` with the overrides that concern it. No file is read, unless they name one. Throws a ConfigError.
ChainConfig change_chain(ChainConfig chain, const Overrides& overrides);

} // namespace ungrain::config

#pragma once

#include <string>

#include "isp/chain.h"
#include "isp/config/values.h"

namespace ungrain::config {

/// Turns each item of a chain's list into its map of parameters, with the stage's type as its key.
Node expand_chain(Node list);
/// The id of such an item.
const std::string& stage_id(const Node& stage);

/// Takes an expanded chain. No stage may have one of the `reserved` names as its id.
ChainConfig read_chain(const Node& chain, const Names& reserved);

/// As YAML on one line.
std::string print_param(const ParamValue& value);

} // namespace ungrain::config

#pragma once

#include <span>
#include <string>
#include <vector>

#include "isp/chain_config.h"
#include "isp/config/values.h"

namespace ungrain::config {

/// Turns each item of a chain's list into its map of parameters, with the stage's type as its key.
Node expand_chain(Node list);
/// The id of such an item.
const std::string& stage_id(const Node& stage);

/// Takes an expanded chain. No stage may have one of the `reserved` names as its id. Values that an item
/// omits come from the stage at the same position in `start`, or from the defaults without `start`.
std::vector<StageConfig> read_stages(const Node& chain, const Names& reserved,
                                     std::span<const StageConfig> start = {});

/// As YAML on one line.
std::string print_param(const ParamValue& value);
/// A stage's keys, each as "key: value".
std::vector<std::string> print_pairs(const StageConfig& stage, bool with_defaults);

} // namespace ungrain::config

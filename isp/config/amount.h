#pragma once

#include <string>
#include <vector>

#include "isp/config/values.h"
#include "isp/params.h"

namespace ungrain::config {

/// An entry of a map whose keys are analogue gains.
struct AtGain {
    double gain;
    const Node* node;
};

/// The entries of such a map by rising gain. There is at least one. `example` shows one in messages.
std::vector<AtGain> read_gains(const Node& map, std::string_view example);

/// Reads "8", "1.2 sigma" or a curve of either, as far as `spec` allows them.
Amount read_amount(const Node& node, const ParamSpec& spec);
/// Explains why an Integer or a Choice cannot be written as an Amount, if it is.
void refuse_amount(const Node& node, const ParamSpec& spec);

/// As YAML on one line.
std::string print_amount(const Amount& amount);

} // namespace ungrain::config

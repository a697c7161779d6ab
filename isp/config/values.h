#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "isp/config/node.h"

namespace ungrain::config {

using Names = std::vector<std::string_view>;

/// Says that `name` is no `what`, which of `names` is nearest, and what they all are.
[[noreturn]] void fail_unknown(std::string_view where, std::string_view what, std::string_view name,
                               const Names& names);
/// Says that the node's key takes `allowed`, and not what it has. `detail` ends the message.
[[noreturn]] void fail_value(const Node& node, std::string_view allowed, std::string_view detail = "");

/// Passes a map, and a null node as an empty one.
void require_map(const Node& node);
/// Fails unless the node is a map of none but these keys.
void check_keys(const Node& map, std::string_view what, const Names& names);

/// Empty unless all of `text` is a finite number from `min` to `max`.
std::optional<double> parse_number(std::string_view text, double min, double max);
std::string print_number(double value);

double read_number(const Node& node, double min, double max);
int read_integer(const Node& node, int min, int max);
bool read_bool(const Node& node);
/// Not empty.
std::string read_text(const Node& node, std::string_view allowed);
/// The position among `choices`, in any letter case. "on" and "off" may be spelled as any boolean.
size_t read_choice(const Node& node, const Names& choices);

} // namespace ungrain::config

#pragma once

#include <cfloat>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace ungrain::config {

/// The `where` of what comes from no file or option.
inline constexpr const char* kInForce = "the running configuration";

/// A YAML value that knows where it came from, be that a file or the command line.
struct Node {
    enum class Kind { Null, Scalar, List, Map };

    Kind kind = Kind::Null;
    std::string where; ///< "file:line:column", or the option.
    std::string text;
    std::vector<Node> children;

    std::string key; ///< Its own, within a map.
    std::string key_where;

    /// A scalar that represents a value of the active configuration.
    static Node in_force(std::string text);

    const Node* find(std::string_view name) const;
    /// Makes this a map if it is null, and adds the key if it is missing.
    Node& child(std::string_view name, const std::string& origin);
    /// Takes over another's value, and keeps its own key.
    void assign(Node value);
};

/// Throws the ConfigError "where: message".
[[noreturn]] void fail(std::string_view where, std::string_view message);

using Names = std::vector<std::string_view>;

/// Reports that `name` is not a known `what`, suggests the nearest of `names`, and lists them all.
[[noreturn]] void fail_unknown(std::string_view where, std::string_view what, std::string_view name,
                               const Names& names);
/// Reports that the node's value is invalid, and that its key takes `allowed`. `detail` ends the message.
[[noreturn]] void fail_value(const Node& node, std::string_view allowed, std::string_view detail = "");

/// Accepts a map, or a null node as an empty map.
void require_map(const Node& node);
/// Fails unless the node is a map with only these keys.
void check_keys(const Node& map, std::string_view what, const Names& names);

/// Empty unless all of `text` is a finite number from `min` to `max`.
std::optional<double> parse_number(std::string_view text, double min = -DBL_MAX, double max = DBL_MAX);
std::string print_number(double value);

double read_number(const Node& node, double min, double max);
int read_integer(const Node& node, int min, int max);
bool read_bool(const Node& node);
/// Not empty.
std::string read_text(const Node& node, std::string_view allowed);
/// The position among `choices`, in any letter case. "on" and "off" may be spelled as any boolean.
size_t read_choice(const Node& node, const Names& choices);

} // namespace ungrain::config

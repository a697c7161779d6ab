#pragma once

#include <string>
#include <string_view>
#include <vector>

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

    /// A scalar that stands for a value which is in force.
    static Node in_force(std::string text);

    const Node* find(std::string_view name) const;
    /// Makes this a map if it is null, and adds the key if it is missing.
    Node& child(std::string_view name, const std::string& origin);
    /// Takes over another's value, and keeps its own key.
    void assign(Node value);
};

/// Throws the ConfigError "where: message".
[[noreturn]] void fail(std::string_view where, std::string_view message);

} // namespace ungrain::config

#include "isp/config/node.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.h"

namespace ungrain::config {

Node Node::in_force(std::string text)
{
    return {Kind::Scalar, kInForce, std::move(text)};
}

const Node* Node::find(std::string_view name) const
{
    const auto found = std::ranges::find(children, name, &Node::key);
    return kind != Kind::Map || found == children.end() ? nullptr : &*found;
}

Node& Node::child(std::string_view name, const std::string& origin)
{
    if (kind != Kind::Null && kind != Kind::Map)
        fail(origin, fmt::format("'{}' has no keys to set; give its whole value", key));
    kind = Kind::Map;
    const auto found = std::ranges::find(children, name, &Node::key);
    if (found != children.end())
        return *found;
    return children.emplace_back(Node{.where = origin, .key = std::string(name), .key_where = origin});
}

void Node::assign(Node value)
{
    value.key = std::move(key);
    value.key_where = std::move(key_where);
    *this = std::move(value);
}

void fail(std::string_view where, std::string_view message)
{
    throw ConfigError(fmt::format("{}: {}", where, message));
}

} // namespace ungrain::config

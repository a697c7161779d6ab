#include "isp/config/values.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "base/error.h"

namespace ungrain::config {

namespace {

constexpr double kHuge = 1e300;

/// The Levenshtein distance.
size_t edit_distance(std::string_view a, std::string_view b)
{
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char c : a) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i < row.size(); ++i) {
            const size_t replaced = diagonal + (c == b[i - 1] ? 0 : 1);
            diagonal = row[i];
            row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
        }
    }
    return row.back();
}

/// Empty if no name is near enough to have been meant.
std::string_view nearest(std::string_view name, const Names& names)
{
    const std::string typed = lower_case(name);
    std::string_view best;
    size_t least = std::max<size_t>(2, typed.size() / 2) + 1;
    for (const std::string_view candidate : names) {
        size_t distance = edit_distance(typed, lower_case(candidate));
        if (typed.size() >= 3 && (candidate.starts_with(typed) || typed.starts_with(candidate)))
            distance = std::min<size_t>(distance, 2);
        if (distance < least) {
            least = distance;
            best = candidate;
        }
    }
    return best;
}

/// The likely typing mistake behind text that is neither a known name nor a valid value.
std::string_view likely_slip(std::string_view text)
{
    std::string pointed(text);
    std::ranges::replace(pointed, ',', '.');
    if (pointed != text && parse_number(pointed.substr(0, pointed.find("sigma")), -kHuge, kHuge))
        return " (write decimals with a point, and thousands with no comma)";
    if (text.find_first_of(":=") != std::string_view::npos)
        return " (a key and its value are separated by a colon and a space)";
    if (std::ranges::any_of(text, [](unsigned char c) { return c >= 0x80; }))
        return " (it has a character outside ASCII, such as a curly quote or a no-break space)";
    return "";
}

std::optional<bool> parse_bool(std::string_view spelling)
{
    const std::string text = lower_case(spelling);
    if (text == "true" || text == "yes" || text == "on")
        return true;
    if (text == "false" || text == "no" || text == "off")
        return false;
    return std::nullopt;
}

std::string describe_value(const Node& node)
{
    switch (node.kind) {
    case Node::Kind::Null: return "empty";
    case Node::Kind::List: return fmt::format("a list of {}", node.children.size());
    case Node::Kind::Map: return node.children.empty() ? "empty" : "a map";
    case Node::Kind::Scalar: break;
    }
    constexpr size_t kShown = 60;
    return fmt::format("'{}{}'{}", node.text.substr(0, kShown), node.text.size() > kShown ? "..." : "",
                       likely_slip(node.text));
}

} // namespace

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

void fail_unknown(std::string_view where, std::string_view what, std::string_view name, const Names& names)
{
    // Within braces, "luma: 1,5" ends at the comma and leaves the key "5".
    const std::string_view slip = parse_number(name.substr(0, name.find("sigma")), 0, kHuge)
                                      ? " (write decimals with a point, not a comma)"
                                      : likely_slip(name);
    const std::string_view near = nearest(name, names);
    fail(where,
         fmt::format("unknown {} '{}'{}{} Allowed: {}", what, name, slip,
                     near.empty() ? "." : fmt::format("; did you mean '{}'?", near), list_names(names)));
}

void fail_value(const Node& node, std::string_view allowed, std::string_view detail)
{
    fail(node.where, fmt::format("{} must be {}, but is {}{}", node.key.empty() ? "this" : node.key, allowed,
                                 describe_value(node), detail));
}

void require_map(const Node& node)
{
    if (node.kind != Node::Kind::Map && node.kind != Node::Kind::Null)
        fail_value(node, "a map of 'key: value' pairs");
}

void check_keys(const Node& map, std::string_view what, const Names& names)
{
    require_map(map);
    for (const Node& entry : map.children)
        if (std::ranges::find(names, entry.key) == names.end())
            fail_unknown(entry.key_where, what, entry.key, names);
}

std::optional<double> parse_number(std::string_view text, double min, double max)
{
    text = trim_spaces(text);
    return parse_within(text.substr(text.starts_with('+') ? 1 : 0), min, max);
}

std::string print_number(double value)
{
    return fmt::format("{}", value);
}

double read_number(const Node& node, double min, double max)
{
    const auto value = parse_number(node.text, min, max);
    if (!value)
        fail_value(node, fmt::format("a number from {} to {}", min, max));
    return *value;
}

int read_integer(const Node& node, int min, int max)
{
    const auto value = parse_number(node.text, min, max);
    if (!value || *value != std::floor(*value))
        fail_value(node, fmt::format("an integer from {} to {}", min, max));
    return static_cast<int>(*value);
}

bool read_bool(const Node& node)
{
    const auto value = parse_bool(node.text);
    if (!value)
        fail_value(node, "true or false");
    return *value;
}

std::string read_text(const Node& node, std::string_view allowed)
{
    if (node.text.empty())
        fail_value(node, allowed);
    return node.text;
}

size_t read_choice(const Node& node, const Names& choices)
{
    const std::string text = read_text(node, list_names(choices));
    auto found = std::ranges::find(choices, lower_case(text));
    // YAML 1.1 tools take "off" for a boolean, and write it back as "false".
    if (const auto flag = parse_bool(text); flag && found == choices.end())
        found = std::ranges::find(choices, std::string_view(*flag ? "on" : "off"));
    if (found == choices.end() && parse_number(choices.front())) // No number is a misspelling of another.
        fail_value(node, list_names(choices));
    if (found == choices.end())
        fail_unknown(node.where, node.key, text, choices);
    return found - choices.begin();
}

} // namespace ungrain::config

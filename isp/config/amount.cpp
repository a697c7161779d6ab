#include "isp/config/amount.h"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

namespace ungrain::config {

namespace {

/// The text before a trailing "sigma", if there is one.
std::optional<std::string_view> factor_of_sigma(std::string_view text)
{
    constexpr std::string_view kUnit = "sigma";
    text = trim_spaces(text);
    if (!lower_case(text).ends_with(kUnit))
        return std::nullopt;
    return text.substr(0, text.size() - kUnit.size());
}

void refuse_sigma(const Node& node, const ParamSpec& spec)
{
    if (!spec.takes_sigma() && factor_of_sigma(node.text))
        fail(node.where, fmt::format("{} cannot be in sigma: only strengths follow the noise", spec.name));
}

Amount read_constant(const Node& node, const ParamSpec& spec)
{
    refuse_sigma(node, spec);
    const auto factor = factor_of_sigma(node.text);
    const auto value = parse_number(factor.value_or(node.text));
    if (!value || !spec.admits(*value))
        fail_value(node, fmt::format("{} from {} to {}{}",
                                     spec.type == ParamType::Integer ? "an integer" : "a number", spec.min,
                                     spec.max, spec.takes_sigma() ? ", alone or as in '1.5 sigma'" : ""));
    return {*value, factor.has_value()};
}

Amount read_curve(const Node& node, const ParamSpec& spec)
{
    constexpr std::string_view kExample = "{1: 0.6, 16: 0.1}";
    const Node* points = node.find("by_gain");
    if (!points && (node.children.empty() || parse_number(node.children[0].key, 0, 1e9)))
        fail_value(node, fmt::format("a number, or a curve as in {{by_gain: {}}}", kExample));
    check_keys(node, "key", {"by_gain"});

    Amount curve;
    for (const auto& [gain, entry] : read_gains(*node.find("by_gain"), kExample)) {
        Node named = *entry;
        named.key = fmt::format("{} at gain {}", spec.name, entry->key);
        const Amount point = read_constant(named, spec);
        if (!curve.by_gain.empty() && point.in_sigma != curve.in_sigma)
            fail(entry->where, "either every point of a curve is in sigma, even a 0, or none is");
        curve.in_sigma = point.in_sigma;
        curve.by_gain.push_back({gain, point.value});
    }
    curve.follow(1);
    return curve;
}

} // namespace

std::vector<AtGain> read_gains(const Node& map, std::string_view example)
{
    if (map.kind != Node::Kind::Map || map.children.empty())
        fail_value(map, fmt::format("a map with at least one analogue gain, as in {}", example));
    std::vector<AtGain> entries;
    for (const Node& entry : map.children) {
        const auto gain = parse_number(entry.key, 0);
        if (!gain || *gain == 0)
            fail_value(
                {.kind = Node::Kind::Scalar, .where = entry.key_where, .text = entry.key, .key = "a gain"},
                "a number above 0");
        // Within braces, "1: 0,5" ends at the comma and leaves the key "5".
        if (entry.kind == Node::Kind::Null)
            fail(entry.key_where,
                 fmt::format("gain {} has no value (write decimals with a point, not a comma)", entry.key));
        if (const auto same = std::ranges::find(entries, *gain, &AtGain::gain); same != entries.end())
            fail(entry.key_where,
                 fmt::format("duplicate gain {}; it is already set at {}", *gain, same->node->key_where));
        entries.push_back({*gain, &entry});
    }
    std::ranges::sort(entries, {}, &AtGain::gain);
    return entries;
}

Amount read_amount(const Node& node, const ParamSpec& spec)
{
    return node.kind == Node::Kind::Map && spec.type != ParamType::Integer ? read_curve(node, spec)
                                                                           : read_constant(node, spec);
}

void refuse_amount(const Node& node, const ParamSpec& spec)
{
    refuse_sigma(node, spec);
    if (node.find("by_gain"))
        fail(node.where,
             fmt::format("{} cannot follow by_gain, as changing it rebuilds the stage", spec.name));
}

std::string print_amount(const Amount& amount)
{
    const auto print = [&](double value) { return print_number(value) + (amount.in_sigma ? " sigma" : ""); };
    if (amount.by_gain.empty())
        return print(amount.value);
    std::string points;
    for (const Amount::Point& point : amount.by_gain)
        points += fmt::format("{}{}: {}", points.empty() ? "" : ", ", point.gain, print(point.value));
    return fmt::format("{{by_gain: {{{}}}}}", points);
}

} // namespace ungrain::config

#include "isp/config/noise.h"

#include <algorithm>
#include <filesystem>

#include <fmt/ranges.h>

#include "isp/config/amount.h"
#include "isp/config/yaml.h"

namespace ungrain::config {

namespace {

constexpr int kMaxVersion = 999;

using Eight = decltype(PlaneNoise::sigma);

const Node& require_key(const Node& map, std::string_view key, std::string_view owner)
{
    const Node* found = map.find(key);
    if (!found)
        fail(map.key.empty() ? map.where : map.key_where, fmt::format("{} needs '{}'", owner, key));
    return *found;
}

Eight read_eight(const Node& list, int max, std::string_view allowed)
{
    Eight values{};
    if (list.kind != Node::Kind::List || list.children.size() != values.size())
        fail_value(list, allowed);
    std::ranges::transform(list.children, values.begin(), [&](Node element) {
        element.key = fmt::format("each of {}", list.key);
        return static_cast<float>(read_number(element, 0, max));
    });
    return values;
}

PlaneNoise read_plane(const Node& node)
{
    check_keys(node, "key", {"sigma", "bands"});
    PlaneNoise plane;
    const Node& sigma = require_key(node, "sigma", node.key);
    if (sigma.kind == Node::Kind::Scalar)
        plane.sigma.fill(static_cast<float>(read_number(sigma, 0, kMaxSigma)));
    else
        plane.sigma = read_eight(sigma, kMaxSigma, "a number, or a list of 8 from dark to bright");
    if (const Node* bands = node.find("bands"))
        plane.bands = read_eight(*bands, kMaxBand, "a list of 8");
    return plane;
}

std::vector<NoiseConfig::Point> read_profile(const Node& root)
{
    require_map(root);
    // The version comes first, since another one may have other keys.
    const Node* version = root.find("version");
    if (!version)
        fail(root.where, fmt::format("a noise profile needs 'version: {}'", kProfileVersion));
    if (const int number = read_integer(*version, 1, kMaxVersion); number > kProfileVersion)
        fail(version->where,
             fmt::format("the noise profile is of version {}, and this ungrain reads up to {}; "
                         "install a newer one",
                         number, kProfileVersion));
    check_keys(root, "profile key", {"version", "gains"});

    std::vector<NoiseConfig::Point> profile;
    for (const auto& [gain, node] : read_gains(require_key(root, "gains", "a noise profile"),
                                               "{1: {luma: {sigma: 3}, chroma: {sigma: 2}}}")) {
        check_keys(*node, "plane", {"luma", "chroma"});
        const std::string owner = "gain " + node->key;
        profile.push_back({gain,
                           {read_plane(require_key(*node, "luma", owner)),
                            read_plane(require_key(*node, "chroma", owner))}});
    }
    return profile;
}

std::string print_plane(std::string_view name, const PlaneNoise& plane, std::string_view indent)
{
    const bool even = std::ranges::count(plane.sigma, plane.sigma[0]) == std::ssize(plane.sigma);
    return fmt::format("{0}    {1}:\n{0}      sigma: {2}\n{0}      bands: [{3}]\n", indent, name,
                       even ? fmt::format("{}", plane.sigma[0])
                            : fmt::format("[{}]", fmt::join(plane.sigma, ", ")),
                       fmt::join(plane.bands, ", "));
}

} // namespace

NoiseConfig read_noise(const Node& node, const std::string& folder)
{
    if (node.kind == Node::Kind::Map)
        return {.profile = read_profile(node)};
    const std::string allowed =
        fmt::format("auto, a sigma from 0 to {}, or a profile or its file", kMaxSigma);
    const std::string text = read_text(node, allowed);
    if (lower_case(text) == "auto")
        return {};
    if (parse_number(text))
        return {.sigma = read_number(node, 0, kMaxSigma)};

    const std::string path = std::filesystem::absolute(std::filesystem::path(folder) / text);
    const FileText file = read_whole_file(path, kMaxFileSize);
    if (file.error != 0)
        fail_value(node, allowed, fmt::format("; cannot read {}: {}", path, why_unread(file)));
    Node root = parse_yaml(file.text, path);
    if (root.where.empty())
        root.where = path;
    return {.profile = read_profile(root), .path = path};
}

std::string print_noise(const NoiseConfig& noise)
{
    if (noise.sigma)
        return fmt::format("noise: {}\n", print_number(*noise.sigma));
    if (!noise.path.empty())
        return fmt::format("noise: {}\n", quote(noise.path));
    if (noise.profile.empty())
        return "noise: auto\n";
    return "noise:\n" + print_profile(noise.profile, "  ");
}

std::string print_profile(const std::vector<NoiseConfig::Point>& profile, std::string_view indent)
{
    std::string yaml = fmt::format("{0}version: {1}\n{0}gains:\n", indent, kProfileVersion);
    for (const NoiseConfig::Point& point : profile)
        yaml +=
            fmt::format("{}  {}:\n{}{}", indent, point.gain, print_plane("luma", point.noise.luma, indent),
                        print_plane("chroma", point.noise.chroma, indent));
    return yaml;
}

} // namespace ungrain::config

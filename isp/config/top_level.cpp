#include "isp/config/top_level.h"

#include <filesystem>

#include "isp/config/chain.h"
#include "isp/config/yaml.h"

namespace ungrain::config {

Names top_keys()
{
    return {"device", "route", "source", "noise", "chain", "sinks", "control"};
}

void check_top_keys(const Node& root)
{
    if (const Node* gains = root.find("gains"))
        fail(gains->key_where, "this is a noise profile; name it under 'noise:' in a configuration");
    check_keys(root, "key", top_keys());
}

std::string read_device(const Node& node)
{
    const std::string text = read_text(node, "auto, gpu, cpu or part of a device's name");
    const std::string keyword = lower_case(text);
    return keyword == "auto" || keyword == "gpu" || keyword == "cpu" ? keyword : text;
}

std::optional<Route> read_route(const Node& node)
{
    const size_t choice = read_choice(node, route_names());
    return choice == 0 ? std::nullopt : std::optional(static_cast<Route>(choice - 1));
}

LibraryConfig parse_library_config(std::string_view text, const std::string& name)
{
    Node root = parse_yaml(text, name);
    check_top_keys(root);
    LibraryConfig config;
    if (const Node* node = root.find("device"))
        config.device = read_device(*node);
    if (const Node* node = root.find("route"))
        config.route = read_route(*node);
    config.chain = read_chain(std::move(root), std::filesystem::path(name).parent_path(),
                              Overrides({}, "set", top_keys()));
    return config;
}

} // namespace ungrain::config

#include "settings/config.h"

#include <filesystem>

#include <fmt/core.h>

#include "isp/config/file.h"
#include "isp/config/noise.h"
#include "isp/config/presets.h"
#include "isp/config/stages.h"
#include "isp/config/yaml.h"
#include "isp/opencl/route_names.h"
#include "settings/control_socket.h"
#include "settings/endpoints.h"
#include "settings/overrides.h"

namespace ungrain {

using namespace config;

namespace {

Names top_keys()
{
    return {"device", "route", "source", "noise", "chain", "sinks", "control"};
}

/// The list of stages that the key `chain` stands for.
Node chain_list(const Node* chain)
{
    if (chain && chain->kind == Node::Kind::List)
        return *chain;
    if (chain && chain->kind != Node::Kind::Scalar)
        fail_value(*chain,
                   fmt::format("a list of stages, each after a '- ', or [] for none, or a preset ({})",
                               list_names(preset_names())));
    const std::string_view name = chain ? chain->text : kDefaultPreset;
    const auto preset = find_preset(name);
    if (!preset)
        fail_unknown(chain ? chain->where : "chain", "preset", name, preset_names());
    return parse_yaml(*preset, fmt::format("preset {}", name)).child("chain", "");
}

std::vector<SinkConfig> read_sinks(const Node* list)
{
    if (!list)
        return {SinkConfig{}};
    if (list->kind != Node::Kind::List)
        fail_value(*list, "a list, as in '- type: drm', or [] for none");
    std::vector<SinkConfig> sinks;
    for (const Node& item : list->children) {
        if (item.kind == Node::Kind::Null)
            fail_value(item, "a sink, as in '- type: drm'");
        sinks.push_back(read_sink(item));
    }
    return sinks;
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

ControlConfig read_control(const Node& node)
{
    check_keys(node, "key", {"socket"});
    const Node* socket = node.find("socket");
    if (!socket)
        return {};
    const std::string path = read_text(*socket, "the path of a socket");
    try {
        [[maybe_unused]] const SocketAddress address(path);
    } catch (const ConfigError& error) {
        fail(socket->where, error.what());
    }
    return {path};
}

/// A profile's relative path starts in `folder`, unless an override names it.
Config read_config(Node root, const std::string& folder, const Overrides& overrides)
{
    if (const Node* gains = root.find("gains"))
        fail(gains->key_where, "this is a noise profile; name it under 'noise:' in a configuration");
    check_keys(root, "key", top_keys());

    // The chain is settled before its parameters, whatever the order of the overrides.
    overrides.apply_to_keys(root);
    Node chain = expand_chain(chain_list(root.find("chain")));
    overrides.apply_to_stages(chain);

    Config result;
    if (const Node* device = root.find("device"))
        result.device = read_device(*device);
    if (const Node* route = root.find("route"))
        result.route = read_route(*route);
    if (const Node* source = root.find("source"))
        result.source = read_source(*source);
    result.chain = read_chain(chain, top_keys());
    if (const Node* noise = root.find("noise"))
        result.chain.noise = read_noise(*noise, overrides.sets("noise") ? "" : folder);
    result.sinks = read_sinks(root.find("sinks"));
    if (const Node* control = root.find("control"))
        result.control = read_control(*control);
    return result;
}

} // namespace

Config load_config(const std::string& file_or_preset, std::span<const std::string> overrides)
{
    return parse_config(config_text(file_or_preset),
                        (find_preset(file_or_preset) ? "preset " : "") + file_or_preset, overrides);
}

Config parse_config(std::string_view text, std::string_view name, std::span<const std::string> overrides)
{
    return read_config(parse_yaml(text, name), std::filesystem::path(name).parent_path(),
                       {overrides, "--set", top_keys()});
}

Config change_config(const Config& config, std::span<const std::string> overrides)
{
    Config spelt_out = config;
    spelt_out.chain.noise.path.clear();
    Config result = read_config(parse_yaml(to_yaml(spelt_out), "the running configuration"), "",
                                {overrides, "set", top_keys()});
    if (result.chain.noise == spelt_out.chain.noise)
        result.chain.noise = config.chain.noise;
    result.preview = config.preview;
    return result;
}

} // namespace ungrain

#include "settings/config.h"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "isp/config/chain.h"
#include "isp/config/presets.h"
#include "isp/config/top_level.h"
#include "isp/config/yaml.h"
#include "settings/control_socket.h"
#include "settings/sink_keys.h"

namespace ungrain {

using namespace config;

namespace {

std::vector<SinkConfig> read_sinks(const Node& list)
{
    if (list.kind != Node::Kind::List)
        fail_value(list, "a list, as in '- type: drm', or [] for none");
    std::vector<SinkConfig> sinks;
    for (const Node& item : list.children) {
        if (item.kind == Node::Kind::Null)
            fail_value(item, "a sink, as in '- type: drm'");
        sinks.push_back(sink_endpoint().read(item));
        check_last_sink(item, sinks);
    }
    return sinks;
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

void apply_to_keys(const Overrides& overrides, Node& root)
{
    // Lets `--set source.type=pattern` try a camera's configuration without the camera.
    for (const auto& setting : overrides.of("source")) {
        if (setting.path.size() == 2 && setting.path[1] == "type")
            std::erase_if(root.child("source", setting.value.where).children, [&](const Node& entry) {
                const Names types = source_endpoint().types(entry.key);
                return !types.empty() && std::ranges::count(types, lower_case(setting.value.text)) == 0;
            });
    }
    for (const std::string_view key : {"device", "route", "source", "sinks", "control"}) {
        for (const auto& setting : overrides.of(key)) {
            if (key == "sinks" && setting.path.size() > 1)
                fail(setting.value.where, "set the whole list, as 'sinks=[{type: file, path: out.y4m}]'");
            if (Node& node = root.child(key, setting.value.where); key == "source")
                node = expand_type(node);
            setting.apply(root);
        }
    }
}

/// Reads all but the chain and the noise into `config`. The source's keys start as in `source`, if given.
void read_daemon_keys(const Node& root, Config& config, const SourceConfig* source = nullptr)
{
    if (const Node* node = root.find("device"))
        config.device = read_device(*node);
    if (const Node* node = root.find("route"))
        config.route = read_route(*node);
    if (const Node* node = root.find("source"))
        config.source = source_endpoint().read(*node, source);
    if (const Node* node = root.find("sinks"))
        config.sinks = read_sinks(*node);
    if (const Node* node = root.find("control"))
        config.control = read_control(*node);
}

/// Adds the keys in which two sources, or two sinks, differ.
template <class T>
void add_differences(const T& now, const T& next, const Endpoint<T>& endpoint, const std::string& name,
                     std::vector<std::string>& keys)
{
    if (now.index() != next.index())
        return keys.push_back(name + ".type");
    const size_t known = keys.size();
    for (const Key<T>& key : endpoint.kinds[now.index()].keys)
        if (key.access.print(now) != key.access.print(next))
            keys.push_back(fmt::format("{}.{}", name, key.name));
    if (keys.size() == known && now != next) // Printing may round a difference away.
        keys.push_back(name);
}

} // namespace

std::vector<CameraControl> controls_of(const SourceConfig& source)
{
    const CameraConfig* camera = std::get_if<LibcameraConfig>(&source);
    camera = camera ? camera : std::get_if<V4l2Config>(&source);
    return camera ? camera->controls : std::vector<CameraControl>();
}

Config load_config(const std::string& file_or_preset, std::span<const std::string> overrides)
{
    return parse_config(config_text(file_or_preset),
                        (find_preset(file_or_preset) ? "preset " : "") + file_or_preset, overrides);
}

Config parse_config(std::string_view text, std::string_view name, std::span<const std::string> overrides)
{
    Node root = parse_yaml(text, name);
    const Overrides settings(overrides, "--set", top_keys());
    check_top_keys(root);
    apply_to_keys(settings, root);

    Config config{.sinks = {DrmSinkConfig{}}};
    read_daemon_keys(root, config);
    config.chain = read_chain(std::move(root), std::filesystem::path(name).parent_path(), settings);
    return config;
}

Config change_config(const Config& config, std::span<const std::string> overrides)
{
    const Overrides settings(overrides, "set", top_keys());
    // The source keeps its type, and the controls that no setting names.
    Node root;
    Node& source = root.child("source", kInForce);
    source.child("type", kInForce)
        .assign(Node::in_force(std::string(source_endpoint().types()[config.source.index()])));
    for (const CameraControl& control : controls_of(config.source)) {
        Node& list = source.child("controls", kInForce).child(control.name, kInForce);
        list.kind = Node::Kind::List;
        for (const std::string& value : control.values)
            list.children.push_back(Node::in_force(value));
    }
    apply_to_keys(settings, root);
    const bool whole_source = std::ranges::any_of(
        settings.of("source"), [](const auto& setting) { return setting.path.size() == 1; });

    Config result = config;
    read_daemon_keys(root, result, whole_source ? nullptr : &config.source);
    result.chain = change_chain(config.chain, settings);
    return result;
}

void refuse_restart(const Config& now, const Config& next)
{
    std::vector<std::string> keys;
    if (now.device != next.device)
        keys.emplace_back("device");
    if (now.route != next.route)
        keys.emplace_back("route");
    add_differences(now.source, next.source, source_endpoint(), "source", keys);
    std::erase(keys, "source.controls");
    if (now.sinks.size() != next.sinks.size())
        keys.emplace_back("sinks");
    else
        for (size_t i = 0; i < now.sinks.size(); ++i)
            add_differences(now.sinks[i], next.sinks[i], sink_endpoint(), fmt::format("sinks[{}]", i), keys);
    if (now.control != next.control)
        keys.emplace_back("control.socket");
    if (!keys.empty())
        throw ConfigError(
            fmt::format("a change to '{}' needs a restart of the daemon, so nothing was changed. "
                        "Only chain, noise and source.controls can change while it runs",
                        fmt::join(keys, "', '")));
}

} // namespace ungrain

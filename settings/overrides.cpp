#include "settings/overrides.h"

#include <algorithm>

#include <fmt/core.h>

#include "isp/config/stages.h"
#include "isp/config/yaml.h"
#include "settings/endpoints.h"

namespace ungrain::config {

namespace {

std::vector<std::string> split_path(std::string_view text)
{
    std::vector<std::string> path{""};
    for (const char c : text) {
        if (c == '.')
            path.emplace_back();
        else if (c != ' ')
            path.back() += c;
    }
    return path;
}

/// Lets `--set source.type=pattern` try a camera's configuration without the camera.
void drop_keys_of_other_types(Node& source, std::string_view type)
{
    for (const auto& key : source_endpoint().keys)
        if (!key.applies_to(type))
            std::erase_if(source.children, [&](const Node& entry) { return entry.key == key.name; });
}

} // namespace

Overrides::Overrides(std::span<const std::string> settings, std::string_view verb, Names top_keys)
    : top_keys_(std::move(top_keys))
{
    for (const std::string_view text : settings) {
        const std::string where = fmt::format("{} {}", verb, text);
        const size_t equals = text.find('=');
        if (equals == std::string::npos)
            fail(where,
                 "write it as stage.parameter=value, such as dct.luma=6, and quote a value that has a space");
        settings_.push_back(
            {split_path(text.substr(0, equals)), parse_argument(text.substr(equals + 1), where)});
    }
}

bool Overrides::sets(std::string_view top_key) const
{
    return std::ranges::any_of(settings_, [&](const Setting& setting) { return setting.path[0] == top_key; });
}

void Overrides::apply_to_keys(Node& root) const
{
    for (const Setting& setting : settings_)
        if (setting.path == std::vector<std::string>{"source", "type"})
            drop_keys_of_other_types(root.child("source", setting.value.where),
                                     lower_case(setting.value.text));
    for (const Setting& setting : settings_) {
        if (!is_top(setting))
            continue;
        if (setting.path[0] == "sinks" && setting.path.size() > 1)
            fail(setting.value.where, "set the whole list, as 'sinks=[{type: file, path: out.y4m}]'");
        Node& node = root.child(setting.path[0], setting.value.where);
        if (node.key == "source")
            node = expand_type(node);
        setting.apply_below(node);
    }
}

void Overrides::apply_to_stages(Node& chain) const
{
    for (const Setting& setting : settings_) {
        if (is_top(setting))
            continue;
        Node& stage = find_stage(chain, setting);
        if (setting.path.size() != 2)
            fail(setting.value.where,
                 fmt::format("name one parameter, as {}.parameter=value", setting.path[0]));
        setting.apply_below(stage);
    }
}

void Overrides::Setting::apply_below(Node& node) const
{
    Node* target = &node;
    for (const std::string& key : std::span(path).subspan(1))
        target = &target->child(key, value.where);
    target->assign(value);
}

bool Overrides::is_top(const Setting& setting) const
{
    return std::ranges::count(top_keys_, setting.path[0]) > 0;
}

Node& Overrides::find_stage(Node& chain, const Setting& setting) const
{
    const std::string& id = setting.path[0];
    if (const auto stage = std::ranges::find(chain.children, id, stage_id); stage != chain.children.end())
        return *stage;
    Names names;
    for (const Node& other : chain.children)
        names.push_back(stage_id(other));
    names.insert(names.end(), top_keys_.begin(), top_keys_.end());
    if (find_stage_type(id))
        fail(setting.value.where,
             fmt::format("the chain has no stage called '{}'. Allowed: {}", id, list_names(names)));
    fail_unknown(setting.value.where, "stage or key", id, names);
}

} // namespace ungrain::config

#include "isp/config/overrides.h"

#include <algorithm>

#include <fmt/core.h>

#include "isp/config/stages.h"
#include "isp/config/yaml.h"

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

std::vector<Overrides::Setting> Overrides::of(std::string_view top_key) const
{
    std::vector<Setting> found = settings_;
    std::erase_if(found, [&](const Setting& setting) { return setting.path[0] != top_key; });
    return found;
}

void Overrides::apply_to_stages(Node& chain) const
{
    for (const Setting& setting : settings_) {
        if (std::ranges::count(top_keys_, setting.path[0]) > 0)
            continue;
        Node& stage = find_stage(chain, setting);
        if (setting.path.size() != 2)
            fail(setting.value.where,
                 fmt::format("name one parameter, as {}.parameter=value", setting.path[0]));
        setting.apply(stage, 1);
    }
}

void Overrides::Setting::apply(Node& node, size_t skipped) const
{
    Node* target = &node;
    for (const std::string& key : std::span(path).subspan(skipped))
        target = &target->child(key, value.where);
    target->assign(value);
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
             fmt::format("the chain has no stage called '{}', and a setting adds none; list it under 'chain' "
                         "in a file, starting from what 'ungrain check' prints. Allowed: {}",
                         id, list_names(names)));
    fail_unknown(setting.value.where, "stage or key", id, names);
}

} // namespace ungrain::config

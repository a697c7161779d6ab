#include "isp/config/chain.h"

#include <algorithm>

#include <fmt/core.h>

#include "isp/config/noise.h"
#include "isp/config/presets.h"
#include "isp/config/stages.h"
#include "isp/config/yaml.h"

namespace ungrain::config {

namespace {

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

const Node* overridden(Node& root, std::string_view key, const Overrides& overrides)
{
    for (const Overrides::Setting& setting : overrides.of(key))
        setting.apply(root);
    return root.find(key);
}

/// Lets a setting such as "noise.gains.8.luma.sigma=5" change one value of a profile.
void spell_out(const NoiseConfig& noise, Node& node)
{
    if (noise.profile.empty())
        return node.assign(Node::in_force("auto"));
    node.child("version", kInForce).assign(Node::in_force(print_number(kProfileVersion)));
    for (const auto& [gain, at] : noise.profile) {
        Node& point = node.child("gains", kInForce).child(print_number(gain), kInForce);
        for (const auto& [name, plane] : {std::pair("luma", at.luma), std::pair("chroma", at.chroma)}) {
            for (const auto& [key, values] :
                 {std::pair("sigma", plane.sigma), std::pair("bands", plane.bands)}) {
                Node& list = point.child(name, kInForce).child(key, kInForce);
                list.kind = Node::Kind::List;
                for (const float value : values)
                    list.children.push_back(Node::in_force(print_number(value)));
            }
        }
    }
}

} // namespace

ChainConfig read_chain(Node root, const std::string& folder, const Overrides& overrides)
{
    // The chain is settled before its parameters, whatever the order of the overrides.
    Node chain = expand_chain(chain_list(overridden(root, "chain", overrides)));
    overrides.apply_to_stages(chain);
    ChainConfig result{read_stages(chain, overrides.top_keys())};
    if (const Node* noise = overridden(root, "noise", overrides))
        result.noise = read_noise(*noise, overrides.sets("noise") ? "" : folder);
    return result;
}

ChainConfig change_chain(ChainConfig chain, const Overrides& overrides)
{
    Node root;
    Node& list = root.child("chain", kInForce);
    list.kind = Node::Kind::List;
    for (const StageConfig& stage : chain.stages)
        list.children.emplace_back()
            .child(stage.type->name, kInForce)
            .child("id", kInForce)
            .assign(Node::in_force(stage.id));
    Node stages = expand_chain(chain_list(overridden(root, "chain", overrides)));
    overrides.apply_to_stages(stages);
    if (overrides.sets("chain"))
        chain.stages.clear();
    chain.stages = read_stages(stages, overrides.top_keys(), chain.stages);

    if (overrides.sets("noise")) {
        spell_out(chain.noise, root.child("noise", kInForce));
        const NoiseConfig noise = read_noise(*overridden(root, "noise", overrides), "");
        // An unchanged profile keeps the name of its file.
        if (noise != NoiseConfig{.sigma = chain.noise.sigma, .profile = chain.noise.profile})
            chain.noise = noise;
    }
    return chain;
}

} // namespace ungrain::config

#include "isp/config/stages.h"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "isp/config/amount.h"
#include "isp/config/presets.h"
#include "isp/config/yaml.h"

namespace ungrain::config {

namespace {

ParamValue read_pixels(const Node& node, const ParamSpec& spec)
{
    if (lower_case(node.text) == "none")
        return spec.initial;
    if (const auto size = parse_size(node.text); size && spec.type == ParamType::Size)
        return *size;
    if (spec.type == ParamType::Size || node.kind != Node::Kind::List || node.children.size() != 4)
        fail_value(node, spec.allowed());
    const auto read = [&](size_t index, std::string_view name, double least) {
        Node element = node.children[index];
        element.key = fmt::format("the {} of {}", name, node.key);
        return read_integer(element, static_cast<int>(least), static_cast<int>(spec.max));
    };
    return Rectangle{
        read(0, "x", 0), read(1, "y", 0), {read(2, "width", spec.min), read(3, "height", spec.min)}};
}

ParamValue read_param(const Node& node, const ParamSpec& spec)
{
    if (spec.is_in_pixels())
        return read_pixels(node, spec);
    if (spec.type == ParamType::Integer || spec.type == ParamType::Choice)
        refuse_amount(node, spec);
    if (spec.type == ParamType::Integer)
        return static_cast<int>(read_amount(node, spec).value);
    if (spec.type == ParamType::Choice)
        return std::string(spec.choices[read_choice(node, spec.choices)]);
    if (spec.type == ParamType::Flag)
        return read_bool(node);
    if (spec.type != ParamType::Strengths || node.kind != Node::Kind::List)
        return read_amount(node, spec);
    std::vector<Amount> amounts;
    for (Node element : node.children) {
        element.key = fmt::format("each of {}", node.key);
        amounts.push_back(read_amount(element, spec));
    }
    return amounts;
}

const StageType& read_type(const Node& stage)
{
    if (const StageType* type = find_stage_type(stage.key))
        return *type;
    if (find_preset(stage.key))
        fail(stage.key_where, fmt::format("'{0}' is a preset, not a stage. Write 'chain: {0}', or, to add "
                                          "stages to it, copy its list from 'ungrain check -c {0}'",
                                          stage.key));
    Names names;
    for (const StageType* type : stage_types())
        names.push_back(type->name);
    fail_unknown(stage.key_where, "stage", stage.key, names);
}

void check_id(const Node& id, const Names& reserved)
{
    const auto allowed = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '-'; };
    if (id.text.empty() || !std::ranges::all_of(id.text, allowed))
        fail_value(id, "a name of letters, digits, '_' and '-'");
    if (std::ranges::find(reserved, id.text) != reserved.end())
        fail_value(id, fmt::format("a name other than {}", list_names(reserved)));
}

StageConfig read_stage(const Node& stage, const Names& reserved, const StageConfig* start)
{
    const StageType& type = read_type(stage);
    Names names;
    for (const ParamSpec& spec : type.table)
        names.push_back(spec.name);
    names.insert(names.end(), {"id", "enabled"});
    check_keys(stage, fmt::format("{} parameter", type.name), names);
    if (const Node* id = stage.find("id"))
        check_id(*id, reserved);

    Params::Changes changes;
    for (const ParamSpec& spec : type.table)
        if (const Node* node = stage.find(spec.name))
            changes.emplace_back(spec.name, read_param(*node, spec));
    StageConfig result = start ? *start : StageConfig{&type, "", Params(type.table)};
    result.id = stage_id(stage);
    for (const ParamSpec& spec : type.table)
        if (const Node* node = stage.find(spec.name); node && spec.type == ParamType::Rectangle)
            result.origin = {node->where};
    try {
        result.params.set(changes);
    } catch (const ParamError& error) {
        // Either a list was set, or only its length.
        const Node* node = stage.find(error.spec->name);
        fail((node ? node : stage.find(error.spec->length))->where, error.what());
    }
    if (const Node* enabled = stage.find("enabled"))
        result.enabled = read_bool(*enabled);
    return result;
}

Node expand_stage(const Node& item)
{
    if (item.kind == Node::Kind::Scalar)
        return {.where = item.where, .key = item.text, .key_where = item.where};
    if (item.kind != Node::Kind::Map || item.children.empty())
        fail_value(item, "a stage, as in '- nlmeans: {luma: 8}'");
    const Node& stage = item.children.front();
    read_type(stage);
    if (item.children.size() > 1) {
        const Node& extra = item.children[1];
        fail(extra.key_where,
             find_stage_type(extra.key)
                 ? fmt::format("'{}' needs a '- ' of its own", extra.key)
                 : fmt::format("indent '{}' further than '{}' to make it a parameter of that stage",
                               extra.key, stage.key));
    }
    require_map(stage);
    return stage;
}

} // namespace

Node expand_chain(Node list)
{
    for (Node& item : list.children)
        item = expand_stage(item);
    return list;
}

const std::string& stage_id(const Node& stage)
{
    const Node* id = stage.find("id");
    return id ? id->text : stage.key;
}

std::vector<StageConfig> read_stages(const Node& chain, const Names& reserved,
                                     std::span<const StageConfig> start)
{
    constexpr size_t kMaxStages = 64; // Each may take the memory of several frames.
    if (chain.children.size() > kMaxStages)
        fail(chain.children[kMaxStages].key_where,
             fmt::format("a chain holds at most {} stages, and this has {}", kMaxStages,
                         chain.children.size()));
    std::vector<StageConfig> stages;
    for (const Node& node : chain.children) {
        StageConfig stage = read_stage(node, reserved, start.empty() ? nullptr : &start[stages.size()]);
        if (std::ranges::find(stages, stage.id, &StageConfig::id) != stages.end())
            fail(node.key_where,
                 fmt::format("an earlier stage is called '{0}' too; tell them apart, as with 'id: {0}2'",
                             stage.id));
        stages.push_back(std::move(stage));
    }
    return stages;
}

std::string print_param(const ParamValue& value)
{
    if (const auto* integer = std::get_if<int>(&value))
        return std::to_string(*integer);
    if (const auto* flag = std::get_if<bool>(&value))
        return *flag ? "true" : "false";
    if (const auto* choice = std::get_if<std::string>(&value))
        return *choice;
    if (const auto* amount = std::get_if<Amount>(&value))
        return print_amount(*amount);
    if (value == ParamValue(Rectangle{}) || value == ParamValue(Size{}))
        return "none";
    if (const auto* area = std::get_if<Rectangle>(&value))
        return fmt::format("[{}, {}, {}, {}]", area->x, area->y, area->size.width, area->size.height);
    if (const auto* size = std::get_if<Size>(&value))
        return fmt::format("{}x{}", size->width, size->height);
    std::string list;
    for (const Amount& amount : std::get<std::vector<Amount>>(value))
        list.append(list.empty() ? "" : ", ").append(print_amount(amount));
    return fmt::format("[{}]", list);
}

std::vector<std::string> print_pairs(const StageConfig& stage, bool with_defaults)
{
    std::vector<std::string> pairs;
    if (stage.id != stage.type->name)
        pairs.push_back("id: " + quote(stage.id));
    if (!stage.enabled)
        pairs.emplace_back("enabled: false");
    for (const ParamSpec& spec : stage.params.table())
        if (with_defaults || stage.params.get(spec.name) != spec.initial)
            pairs.push_back(fmt::format("{}: {}", spec.name, print_param(stage.params.get(spec.name))));
    return pairs;
}

} // namespace ungrain::config

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "isp/config/amount.h"
#include "isp/config/noise.h"
#include "isp/config/presets.h"
#include "isp/config/stages.h"
#include "isp/opencl/route.h"
#include "settings/config.h"
#include "settings/endpoints.h"

namespace ungrain {

using namespace config;

namespace {

using Json = nlohmann::ordered_json;

/// A map with no keys but these, which may be left empty.
Json closed_map(const Json& properties)
{
    return {{"type", Json::array({"object", "null"})},
            {"additionalProperties", false},
            {"properties", properties}};
}

Json number(double value)
{
    return Json::parse(print_number(value));
}

Json any_of(std::initializer_list<Json> forms)
{
    return {{"anyOf", std::vector<Json>(forms)}};
}

Json ranged(std::string_view type, double min, double max)
{
    return {{"type", type}, {"minimum", number(min)}, {"maximum", number(max)}};
}

Json record(const Json& properties, const Names& required)
{
    Json schema = closed_map(properties);
    schema.update({{"type", "object"}, {"required", required}});
    return schema;
}

constexpr std::string_view kNumberPattern = R"(\+?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?)";

Json gain_map(const Json& value)
{
    return {{"type", "object"},
            {"minProperties", 1},
            {"propertyNames", {{"pattern", fmt::format("^{}$", kNumberPattern)}}},
            {"additionalProperties", value}};
}

/// Many parameters share a range, so each range is defined once and referred to.
Json amount_schema(const ParamSpec& spec, Json& definitions)
{
    const Json plain = ranged("number", spec.min, spec.max);
    const Json sigma = {{"type", "string"}, {"pattern", fmt::format("^{} *sigma$", kNumberPattern)}};
    const auto curve = [](const Json& point) { return record({{"by_gain", gain_map(point)}}, {"by_gain"}); };
    const std::string name =
        fmt::format("{}-{}-to-{}", spec.takes_sigma() ? "strength" : "real", spec.min, spec.max);
    definitions[name] = spec.takes_sigma() ? any_of({plain, sigma, curve(plain), curve(sigma)})
                                           : any_of({plain, curve(plain)});
    return {{"$ref", "#/definitions/" + name}};
}

Json choice_schema(const Names& choices)
{
    Json values = choices;
    // A YAML 1.1 parser hands these two to the validator as booleans.
    for (const std::string_view choice : choices)
        if (choice == "on" || choice == "off")
            values.push_back(choice == "on");
    for (const std::string_view choice : choices)
        if (const auto value = parse_number(choice))
            values.push_back(number(*value));
    return {{"enum", values}};
}

Json amount_json(const Amount& amount)
{
    if (amount.by_gain.empty())
        return amount.in_sigma ? Json(print_amount(amount)) : number(amount.value);
    Json points;
    for (const Amount::Point& point : amount.by_gain)
        points[print_number(point.gain)] = amount_json(Amount{point.value, amount.in_sigma});
    return {{"by_gain", points}};
}

Json default_of(const ParamSpec& spec)
{
    if (const auto* integer = std::get_if<int>(&spec.initial))
        return *integer;
    if (const auto* flag = std::get_if<bool>(&spec.initial))
        return *flag;
    if (const auto* choice = std::get_if<std::string>(&spec.initial))
        return parse_number(*choice) ? Json::parse(*choice) : Json(*choice);
    if (spec.is_in_pixels())
        return print_param(spec.initial);
    if (const auto* amount = std::get_if<Amount>(&spec.initial))
        return amount_json(*amount);
    Json list = Json::array();
    for (const Amount& amount : std::get<std::vector<Amount>>(spec.initial))
        list.push_back(amount_json(amount));
    return list;
}

Json pixels_schema(const ParamSpec& spec)
{
    const Json offset = ranged("integer", 0, spec.max);
    const Json side = ranged("integer", spec.min, spec.max);
    const Json rectangle = {
        {"type", "array"}, {"items", {offset, offset, side, side}}, {"minItems", 4}, {"maxItems", 4}};
    return any_of({{{"const", "none"}}, spec.type == ParamType::Size ? Json::parse(kSizeSchema) : rectangle});
}

Json param_schema(const ParamSpec& spec, Json& definitions)
{
    Json schema = {{"description", spec.help}};
    if (spec.type == ParamType::Choice) {
        schema.update(choice_schema(spec.choices));
    } else if (spec.is_in_pixels()) {
        schema.update(pixels_schema(spec));
    } else if (spec.type == ParamType::Flag) {
        schema["type"] = "boolean";
    } else if (spec.type == ParamType::Integer) {
        schema.update(ranged("integer", spec.min, spec.max));
    } else {
        const Json one = amount_schema(spec, definitions);
        schema.update(spec.type == ParamType::Strengths ? any_of({one, {{"type", "array"}, {"items", one}}})
                                                        : any_of({one}));
    }
    schema["default"] = default_of(spec);
    return schema;
}

Json noise_schema(Json& definitions)
{
    const auto eight = [](const Json& item) -> Json {
        return {{"type", "array"}, {"items", item}, {"minItems", 8}, {"maxItems", 8}};
    };
    const Json sigma = ranged("number", 0, kMaxSigma);
    definitions["plane-noise"] =
        record({{"sigma", any_of({sigma, eight(sigma)})}, {"bands", eight(ranged("number", 0, kMaxBand))}},
               {"sigma"});
    const Json plane = {{"$ref", "#/definitions/plane-noise"}};
    definitions["noise-profile"] =
        record({{"version", {{"const", kProfileVersion}}},
                {"gains", gain_map(record({{"luma", plane}, {"chroma", plane}}, {"luma", "chroma"}))}},
               {"version", "gains"});

    Json schema = {
        {"description", "What 'sigma' means: auto, the sigma of white noise, or a profile or its file."}};
    schema.update(any_of({{{"const", "auto"}},
                          sigma,
                          {{"type", "string"}, {"minLength", 1}},
                          {{"$ref", "#/definitions/noise-profile"}}}));
    schema["default"] = "auto";
    return schema;
}

Json chain_schema(Json& definitions)
{
    Names names;
    Json stages;
    for (const StageType* type : stage_types()) {
        Json params;
        for (const ParamSpec& spec : type->table)
            params[std::string(spec.name)] = param_schema(spec, definitions);
        params["id"] = {{"description", "Distinguishes two stages of the same type."},
                        {"type", "string"},
                        {"pattern", "^[A-Za-z0-9_-]+$"}};
        params["enabled"] = {
            {"description", "With false, the stage keeps its values but is left out of the chain."},
            {"type", "boolean"},
            {"default", true}};
        Json stage = {{"description", type->summary}};
        stage.update(closed_map(params));
        stages[std::string(type->name)] = stage;
        names.push_back(type->name);
    }
    Json item = closed_map(stages);
    item.update({{"type", "object"}, {"minProperties", 1}, {"maxProperties", 1}});
    const Json list = {{"type", "array"}, {"items", {{"anyOf", Json::array({{{"enum", names}}, item})}}}};
    return {{"description", "The stages in order, or the name of a preset."},
            {"anyOf", Json::array({{{"enum", preset_names()}}, list})},
            {"default", kDefaultPreset}};
}

template <class T>
Json endpoint_schema(const Endpoint<T>& endpoint)
{
    Json forms = Json::array();
    Names bare;
    for (const auto& [type, initial, keys] : endpoint.kinds) {
        Json properties = {{"type", {{"const", type}}}};
        Names required;
        for (const Key<T>& key : keys) {
            Json& property = properties[std::string(key.name)] = {{"description", key.help}};
            property.update(Json::parse(key.schema));
            if (key.initial == kRequired)
                required.push_back(key.name);
        }
        if (required.empty())
            bare.push_back(type);
        if (type != endpoint.kinds.front().name)
            required.push_back("type");
        Json& form = forms.emplace_back(closed_map(properties));
        if (!required.empty())
            form["required"] = required;
    }
    forms.push_back({{"enum", bare}});
    return {{"anyOf", forms}};
}

} // namespace

std::string config_schema()
{
    Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"},
                   {"$comment", "Generated by `ungrain check --schema`."},
                   {"title", "ungrain configuration"}};
    Json definitions;
    schema.update(closed_map({
        {"device",
         {{"description", "The OpenCL device: auto, gpu, cpu or part of a device's name."},
          {"type", "string"},
          {"default", Config{}.device}}},
        {"route",
         {{"description", "How the buffers of cameras and displays reach the device."},
          {"enum", route_names()},
          {"default", route_name(Config{}.route)}}},
        {"source", endpoint_schema(source_endpoint())},
        {"noise", noise_schema(definitions)},
        {"chain", chain_schema(definitions)},
        {"sinks", {{"type", "array"}, {"items", endpoint_schema(sink_endpoint())}}},
        {"control",
         closed_map(
             {{"socket", {{"description", "Where ungrainctl reaches the daemon."}, {"type", "string"}}}})},
    }));
    schema["definitions"] = definitions;
    return schema.dump(2) + '\n';
}

} // namespace ungrain

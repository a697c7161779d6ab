#include "settings/endpoints.h"

#include <fmt/core.h>

#include "isp/config/yaml.h"

namespace ungrain::config {

namespace {

template <class T>
T read_endpoint(const Node& written, const Endpoint<T>& endpoint)
{
    const Node map = expand_type(written);
    require_map(map);
    const Node* type_node = map.find("type");
    const size_t type_index = type_node ? read_choice(*type_node, endpoint.types) : 0;
    const std::string_view type = endpoint.types[type_index];

    Names names{"type"};
    for (const Key<T>& key : endpoint.keys)
        if (key.applies_to(type))
            names.push_back(key.name);
    for (const Key<T>& key : endpoint.keys)
        if (const Node* stray = map.find(key.name); stray && !key.applies_to(type))
            fail(stray->key_where,
                 fmt::format("'{}' needs type: {}, but this {} has type: {}. Allowed: {}", key.name,
                             list_names(key.types), endpoint.name, type, list_names(names)));
    check_keys(map, fmt::format("{} key", endpoint.name), names);

    T result;
    result.type = static_cast<typename T::Type>(type_index);
    for (const Key<T>& key : endpoint.keys) {
        if (const Node* node = map.find(key.name))
            key.read(*node, result);
        else if (key.required && key.applies_to(type))
            fail(type_node ? type_node->where : map.where,
                 fmt::format("a {} {} needs a '{}'", type, endpoint.name, key.name));
    }
    return result;
}

} // namespace

std::string print_size(const std::optional<Size>& size)
{
    return size ? fmt::format("{}x{}", size->width, size->height) : "";
}

std::string print_text(const std::string& text)
{
    return text.empty() ? "" : quote(text);
}

SourceConfig read_source(const Node& node)
{
    return read_endpoint(node, source_endpoint());
}

SinkConfig read_sink(const Node& node)
{
    return read_endpoint(node, sink_endpoint());
}

Node expand_type(Node node)
{
    if (node.kind != Node::Kind::Scalar)
        return node;
    Node map{.where = node.where, .key = node.key, .key_where = node.key_where};
    map.child("type", node.where).assign(node);
    return map;
}

} // namespace ungrain::config

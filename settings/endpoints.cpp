#include "settings/endpoints.h"

#include <fmt/core.h>

#include "isp/config/yaml.h"

namespace ungrain::config {

template <class Any>
Any Endpoint<Any>::read(const Node& written, const Any* start) const
{
    const Node map = expand_type(written);
    require_map(map);
    const Node* type = map.find("type");
    const EndpointKind<Any>& kind = kinds[type ? read_choice(*type, types()) : 0];

    Names names{"type"};
    for (const Key<Any>& key : kind.keys)
        names.push_back(key.name);
    for (const Node& entry : map.children)
        if (!entry.key.empty() && !types(entry.key).empty() && std::ranges::count(names, entry.key) == 0)
            fail(entry.key_where,
                 fmt::format("'{}' needs type: {}, but this {} has type: {}. Allowed: {}", entry.key,
                             list_names(types(entry.key)), name, kind.name, list_names(names)));
    check_keys(map, fmt::format("{} key", name), names);

    const bool fresh = !start || start->index() != kind.initial.index();
    Any result = fresh ? kind.initial : *start;
    for (const Key<Any>& key : kind.keys) {
        if (const Node* node = map.find(key.name))
            key.access.read(*node, result);
        else if (fresh && key.initial == kRequired)
            fail(type ? type->where : map.where,
                 fmt::format("a {} {} needs a '{}'", kind.name, name, key.name));
    }
    return result;
}

template struct Endpoint<SourceConfig>;
template struct Endpoint<SinkConfig>;

std::string print_size(const std::optional<Size>& size)
{
    return size ? fmt::format("{}x{}", size->width, size->height) : "";
}

std::string print_text(const std::string& text)
{
    return text.empty() ? "" : quote(text);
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

#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "isp/config/values.h"
#include "settings/config.h"

namespace ungrain::config {

/// A key of a source or a sink: the only source for reading it, printing it, the reference and the schema.
template <class T>
struct Key {
    std::string_view name;
    Names types; ///< Those that it applies to.
    bool required = false;
    std::string_view initial; ///< The default, in words.
    std::string_view help;
    std::string_view schema; ///< JSON.
    void (*read)(const Node&, T&);
    std::string (*print)(const T&); ///< Empty if the key is unset.

    bool applies_to(std::string_view type) const { return std::ranges::find(types, type) != types.end(); }
};

/// How a SourceConfig or a SinkConfig is written.
template <class T>
struct Endpoint {
    std::string_view name;
    Names types; ///< In the order of T::Type. The first is the default.
    std::vector<Key<T>> keys;
};

inline constexpr std::string_view kTextSchema = R"({"type": "string", "minLength": 1})";

/// For a Key's print().
std::string print_size(const std::optional<Size>& size);
std::string print_text(const std::string& text);

const Endpoint<SourceConfig>& source_endpoint();
const Endpoint<SinkConfig>& sink_endpoint();

/// These take a map, or a type's name alone.
SourceConfig read_source(const Node& node);
SinkConfig read_sink(const Node& node);

/// Spells out a type's name alone as the map that it stands for.
Node expand_type(Node node);

} // namespace ungrain::config

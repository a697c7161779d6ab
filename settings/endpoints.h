#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "isp/config/values.h"
#include "media/clip/format.h"
#include "settings/config.h"

namespace ungrain::config {

/// How a key's value gets into the settings `T`, and out again.
template <class T>
struct Access {
    std::function<void(const Node&, T&)> read;
    std::function<std::string(const T&)> print; ///< Empty if the key is unset.
};

/// A key of a source or a sink: the only source for reading it, printing it, the reference and the schema.
template <class T>
struct Key {
    std::string_view name;
    std::string_view initial; ///< The default, in words, or kRequired.
    std::string_view help;
    std::string_view schema; ///< JSON.
    Access<T> access;
};

inline constexpr std::string_view kRequired = "required";
inline constexpr std::string_view kTextSchema = R"({"type": "string", "minLength": 1})";
inline constexpr std::string_view kSizeSchema = R"({"type": "string", "pattern": "^[0-9]+ ?[xX] ?[0-9]+$"})";
inline constexpr std::string_view kFpsSchema = R"({"type": "number", "minimum": 0.001, "maximum": 1000})";

/// A kind of source or sink. `Any` is SourceConfig or SinkConfig.
template <class Any>
struct EndpointKind {
    template <class T>
    EndpointKind(std::string_view type, const std::vector<Key<T>>& table) : name(type), initial(T{})
    {
        for (const Key<T>& key : table)
            keys.push_back(
                {key.name,
                 key.initial,
                 key.help,
                 key.schema,
                 {[read = key.access.read](const Node& node, Any& any) { read(node, std::get<T>(any)); },
                  [print = key.access.print](const Any& any) { return print(std::get<T>(any)); }}});
    }

    std::string_view name;
    Any initial;
    std::vector<Key<Any>> keys;
};

/// All kinds of source, or of sink.
template <class Any>
struct Endpoint {
    std::string_view name;
    std::vector<EndpointKind<Any>> kinds; ///< In the order of the variant.

    /// Of all kinds, or of those that have `key`.
    Names types(std::string_view key = "") const
    {
        Names names;
        for (const auto& kind : kinds)
            if (key.empty() || std::ranges::count(kind.keys, key, &Key<Any>::name) > 0)
                names.push_back(kind.name);
        return names;
    }

    /// Takes a map, or a type's name alone. What it does not state is as in `start`, if that is of its kind.
    Any read(const Node& written, const Any* start = nullptr) const;
};

const Endpoint<SourceConfig>& source_endpoint();
const Endpoint<SinkConfig>& sink_endpoint();

/// Spells out a type's name alone as the map that it stands for.
Node expand_type(Node node);

/// Empty if there is none.
std::string print_size(const std::optional<Size>& size);
std::string print_text(const std::string& text);

/// For a member that `read` takes from a node, given `args` too, and `print` makes text of.
template <class T, class Member, class Print, class Read, class... Args>
Access<T> member_field(Member member, Print print, Read read, Args... args)
{
    return {[=](const Node& node, T& config) { config.*member = read(node, args...); },
            [=](const T& config) { return print(config.*member); }};
}

template <class T>
Access<T> text_field(std::string T::*member, std::string_view allowed)
{
    return member_field<T>(member, print_text, read_text, allowed);
}

/// For an optional member, with a parser that gives nothing for text that is not `allowed`.
template <class T, class Member, class Parse, class Print>
Access<T> optional_field(Member member, Parse parse, std::string_view allowed, Print print)
{
    return {[=, form = std::string(allowed)](const Node& node, T& config) {
                config.*member = parse(node.text);
                if (!(config.*member))
                    fail_value(node, form);
            },
            [=](const T& config) { return config.*member ? std::string(print(*(config.*member))) : ""; }};
}

template <class T, class Member>
Access<T> size_field(Member member)
{
    return optional_field<T>(
        member, parse_size,
        fmt::format("a size such as 1920x1080, with sides from {} to {}", kMinSide, kMaxSide), print_size);
}

template <class T, class Member>
Access<T> fps_field(Member member)
{
    const auto print = [](auto fps) { return fps ? print_number(*fps) : ""; };
    return member_field<T>(member, print, read_number, kMinFps, kMaxFps);
}

} // namespace ungrain::config

#include "settings/request.h"

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/error.h"

namespace ungrain {
namespace {

using nlohmann::json;

constexpr int kMaxDepth = 4;
/// Thirty years, which still fits a count of nanoseconds.
constexpr double kMaxSeconds = 1e9;
constexpr std::array<std::string_view, 6> kRequests{"status",  "set",    "reload",
                                                    "preview", "record", "snapshot"};
constexpr std::array<std::string_view, 3> kSnapshots{"output", "input", "pair"};
constexpr std::array kSnapshotKinds{TapRequest::Kind::OutputSnapshot, TapRequest::Kind::InputSnapshot,
                                    TapRequest::Kind::Pair};

std::string excerpt(const json& value)
{
    constexpr size_t kLongest = 60;
    const std::string text = value.dump(-1, ' ', true, json::error_handler_t::replace);
    return text.size() > kLongest ? text.substr(0, kLongest) + "..." : text;
}

json parse_object(std::string_view line)
{
    if (line.size() > kMaxRequestBytes)
        throw UsageError(fmt::format("a request may have at most {} bytes", kMaxRequestBytes));
    std::set<std::string> fields;
    const auto check = [&fields](int depth, json::parse_event_t event, const json& value) {
        if (depth > kMaxDepth)
            throw UsageError("the request is nested too deeply");
        if (depth == 1 && event == json::parse_event_t::key &&
            !fields.insert(value.get<std::string>()).second)
            throw UsageError(fmt::format("the field {} appears twice", excerpt(value)));
        return true;
    };
    // The parser would take a null character for the end.
    json object = line.find('\0') == std::string_view::npos ? json::parse(line, check, false) : json();
    if (!object.is_object())
        throw UsageError(R"(a request is one JSON object on one line, in UTF-8, as {"request":"status"})");
    return object;
}

void allow_fields(const json& object, std::initializer_list<std::string_view> allowed)
{
    for (const auto& field : object.items())
        if (std::ranges::count(allowed, field.key()) == 0)
            throw UsageError(fmt::format("unknown field {}; the request {} takes: {}", excerpt(field.key()),
                                         excerpt(object.at("request")), fmt::join(allowed, ", ")));
}

size_t choice(const json& object, const char* field, std::span<const std::string_view> names)
{
    const auto value = object.find(field);
    if (value != object.end() && value->is_string())
        if (const auto name = std::ranges::find(names, value->get<std::string>()); name != names.end())
            return static_cast<size_t>(name - names.begin());
    throw UsageError(fmt::format("\"{}\" is {}, but must be one of: {}", field,
                                 value == object.end() ? "missing" : excerpt(*value),
                                 fmt::join(names, ", ")));
}

std::vector<std::string> read_settings(const json& object)
{
    const auto is_text = [](const json& item) {
        return item.is_string() && item.get_ref<const std::string&>().find('\0') == std::string::npos;
    };
    const auto list = object.find("settings");
    if (list == object.end() || !list->is_array() || list->empty() ||
        !std::all_of(list->begin(), list->end(), is_text))
        throw UsageError(R"("settings" must be a list of one or more strings, as ["dct.luma=6"])");
    return list->get<std::vector<std::string>>();
}

TapRequest read_recording(const json& object)
{
    TapRequest tap{.kind = TapRequest::Kind::Recording};
    if (const auto frames = object.find("frames"); frames != object.end()) {
        if (!frames->is_number_unsigned() || frames->get<uint64_t>() == 0)
            throw UsageError(
                fmt::format("\"frames\" must be an integer from 1 up, not {}", excerpt(*frames)));
        tap.frames = frames->get<uint64_t>();
    }
    if (const auto seconds = object.find("seconds"); seconds != object.end()) {
        if (!seconds->is_number() || seconds->get<double>() <= 0 || seconds->get<double>() > kMaxSeconds)
            throw UsageError(fmt::format("\"seconds\" must be a number above 0 and up to {:.0f}, not {}",
                                         kMaxSeconds, excerpt(*seconds)));
        tap.seconds = seconds->get<double>();
    }
    return tap;
}

} // namespace

ControlRequest parse_request(std::string_view line)
{
    using Kind = ControlRequest::Kind;
    const json object = parse_object(line);
    const std::string_view name = kRequests[choice(object, "request", kRequests)];
    if (name == "set") {
        allow_fields(object, {"request", "settings"});
        return {.kind = Kind::Set, .settings = read_settings(object)};
    }
    if (name == "preview") {
        allow_fields(object, {"request", "mode"});
        return {.kind = Kind::Preview,
                .preview = static_cast<Preview>(choice(object, "mode", kPreviewNames))};
    }
    if (name == "record") {
        allow_fields(object, {"request", "frames", "seconds"});
        return {.kind = Kind::Tap, .tap = read_recording(object)};
    }
    if (name == "snapshot") {
        allow_fields(object, {"request", "of"});
        const size_t of = object.contains("of") ? choice(object, "of", kSnapshots) : 0;
        return {.kind = Kind::Tap, .tap = {.kind = kSnapshotKinds[of]}};
    }
    allow_fields(object, {"request"});
    return {.kind = name == "status" ? Kind::Status : Kind::Reload};
}

} // namespace ungrain

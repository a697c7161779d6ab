#include "daemon/sources/libcamera/control_value.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <map>

#include <fmt/format.h>

#include "daemon/sources/camera/failures.h"
#include "daemon/sources/libcamera/version.h"
#include "settings/config.h"

namespace ungrain {
namespace {

namespace lc = libcamera;

constexpr size_t kScalar = 0;
constexpr size_t kAnyLength = std::dynamic_extent;

/// libcamera aborts on a value of the wrong length, so this must be right.
size_t length_of(const lc::ControlId& id)
{
#if LIBCAMERA_AT_LEAST(0, 4)
    return id.size();
#else
    static const std::map<std::string, size_t> arrays{{"AfWindows", kAnyLength},
                                                      {"ColourCorrectionMatrix", 9},
                                                      {"ColourGains", 2},
                                                      {"FrameDurationLimits", 2},
                                                      {"ScalerCrops", kAnyLength}};
    const auto found = arrays.find(id.name());
    return found == arrays.end() ? kScalar : found->second;
#endif
}

std::map<int32_t, std::string> enumerators_of([[maybe_unused]] const lc::ControlId& id)
{
#if LIBCAMERA_AT_LEAST(0, 4)
    return id.enumerators();
#else
    return {};
#endif
}

/// ControlValue's own constructor wants libcamera::Span, which 0.8 has replaced with the standard one.
template <class T>
lc::ControlValue make_array(const lc::ControlId& id, std::span<const T> elements)
{
    lc::ControlValue value;
    value.reserve(id.type(), true, elements.size());
    std::memcpy(value.data().data(), elements.data(), elements.size_bytes());
    return value;
}

/// Reads the values of one control.
class Parser {
public:
    Parser(const CameraControl& control, const lc::ControlId& id, const lc::ControlInfo& info)
        : control_(control), id_(id), info_(info)
    {
    }

    lc::ControlValue parse() const
    {
        switch (id_.type()) {
        case lc::ControlTypeBool: return collect(&Parser::boolean);
        case lc::ControlTypeByte: return collect(&Parser::number<uint8_t>);
        case lc::ControlTypeInteger32: return collect(&Parser::enumerated);
        case lc::ControlTypeInteger64: return collect(&Parser::number<int64_t>);
        case lc::ControlTypeFloat: return collect(&Parser::number<float>);
        case lc::ControlTypeRectangle: return rectangles();
        default: refuse("has a type that a configuration cannot express; remove it");
        }
    }

private:
    [[noreturn]] void refuse(std::string_view problem) const { refuse_control(control_, problem); }

    template <class T>
    lc::ControlValue collect(T (Parser::*element)(const std::string&) const) const
    {
        const size_t count = control_.values.size();
        const size_t length = length_of(id_);
        if (length == kScalar)
            return {(this->*element)(require_one_value(control_))};
        if (length != kAnyLength && count != length)
            refuse(fmt::format("takes a list of {} values", length));

        const auto values = std::make_unique<T[]>(count);
        for (size_t i = 0; i < count; ++i)
            values[i] = (this->*element)(control_.values[i]);
        return make_array(id_, std::span<const T>(values.get(), count));
    }

    bool boolean(const std::string& text) const { return require_switch(control_, text); }

    template <class T>
    T plain(const std::string& text) const
    {
        T value{};
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
        if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value))
            refuse(
                fmt::format("takes a {}, not '{}'", std::is_integral_v<T> ? "whole number" : "number", text));
        return value;
    }

    template <class T>
    T number(const std::string& text) const
    {
        const T value = plain<T>(text);
        const auto is_limit = [&](const lc::ControlValue& limit) {
            return limit.type() == id_.type() && !limit.isArray();
        };
        if (!is_limit(info_.min()) || !is_limit(info_.max()))
            return value;
        const T min = info_.min().template get<T>();
        const T max = info_.max().template get<T>();
        if (min < max && (value < min || value > max))
            refuse(fmt::format("takes {} to {} on this camera, not {}", min, max, text));
        return value;
    }

    /// A camera may list the values that it takes, in any order and with gaps.
    int32_t enumerated(const std::string& text) const
    {
        std::map<int32_t, std::string> choices = enumerators_of(id_);
        if (!info_.values().empty()) {
            std::map<int32_t, std::string> listed;
            for (const lc::ControlValue& value : info_.values())
                if (value.type() == lc::ControlTypeInteger32 && !value.isArray())
                    listed[value.get<int32_t>()] = choices[value.get<int32_t>()];
            choices = std::move(listed);
        }
        if (choices.empty())
            return number<int32_t>(text);

        std::vector<std::string> labels;
        for (const auto& [value, name] : choices) {
            const std::string digits = std::to_string(value);
            if (text == digits || (!name.empty() && text == name))
                return info_.values().empty() ? number<int32_t>(digits) : value;
            labels.push_back(name.empty() ? digits : fmt::format("{} ({})", value, name));
        }
        refuse(fmt::format("takes one of {}, not '{}'", fmt::join(labels, ", "), text));
    }

    lc::ControlValue rectangles() const
    {
        const auto& values = control_.values;
        const bool scalar = length_of(id_) == kScalar;
        if (values.empty() || values.size() % 4 != 0 || (scalar && values.size() != 4))
            refuse(scalar ? "takes [x, y, width, height]"
                          : "takes x, y, width and height for each rectangle");
        std::vector<lc::Rectangle> list;
        for (size_t i = 0; i < values.size(); i += 4)
            list.emplace_back(plain<int>(values[i]), plain<int>(values[i + 1]),
                              plain<unsigned>(values[i + 2]), plain<unsigned>(values[i + 3]));
        return scalar ? lc::ControlValue(list[0]) : make_array<lc::Rectangle>(id_, list);
    }

    const CameraControl& control_;
    const lc::ControlId& id_;
    const lc::ControlInfo& info_;
};

} // namespace

lc::ControlValue parse_control_value(const CameraControl& control, const lc::ControlId& id,
                                     const lc::ControlInfo& info)
{
    return Parser(control, id, info).parse();
}

bool takes_list(const lc::ControlId& id)
{
    return length_of(id) != kScalar;
}

lc::ControlValue make_list(const lc::ControlId& id, std::span<const int64_t> elements)
{
    return make_array(id, elements);
}

} // namespace ungrain

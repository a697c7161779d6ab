#include "daemon/sources/libcamera/controls.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>

#include <fmt/format.h>
#include <libcamera/control_ids.h>

#include "base/text.h"
#include "daemon/sources/camera/failures.h"
#include "daemon/sources/camera/negotiation.h"
#include "daemon/sources/libcamera/library.h"

namespace ungrain {
namespace {

using ControlOffer = lc::ControlInfoMap::value_type;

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

/// Gives a configured control the type that the camera has for it, or refuses it.
class ControlParser {
public:
    ControlParser(const CameraControl& control, const lc::ControlId& id, const lc::ControlInfo& info)
        : control_(control), id_(id), info_(info)
    {
    }

    lc::ControlValue parse() const
    {
        switch (id_.type()) {
        case lc::ControlTypeBool: return collect(&ControlParser::boolean);
        case lc::ControlTypeByte: return collect(&ControlParser::number<uint8_t>);
        case lc::ControlTypeInteger32: return collect(&ControlParser::enumerated);
        case lc::ControlTypeInteger64: return collect(&ControlParser::number<int64_t>);
        case lc::ControlTypeFloat: return collect(&ControlParser::number<float>);
        case lc::ControlTypeRectangle: return rectangles();
        default: refuse("has a type that a configuration cannot express; remove it");
        }
    }

private:
    [[noreturn]] void refuse(std::string_view problem) const { refuse_control(control_, problem); }

    template <class T>
    lc::ControlValue collect(T (ControlParser::*element)(const std::string&) const) const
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
        const auto value =
            parse_within(text, std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max());
        if (!value)
            refuse(
                fmt::format("takes {}, not '{}'", std::is_integral_v<T> ? "an integer" : "a number", text));
        return *value;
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

/// By name, since which controls exist depends on libcamera's version.
const ControlOffer* find_offer(const lc::ControlInfoMap& offered, std::string_view name)
{
    for (const ControlOffer& offer : offered)
        if (offer.first->name() == name)
            return &offer;
    return nullptr;
}

/// Before libcamera 0.5, a Raspberry Pi fixes whichever of exposure and gain is set, and takes 0 to free it.
/// No other camera had ExposureValue then.
bool is_early_raspberry_pi(const lc::ControlInfoMap& offered)
{
    return find_offer(offered, "ExposureValue") && !find_offer(offered, "ExposureTimeMode");
}

/// While the matching automatic mode is on, an ISP ignores a fixed value, and a webcam may refuse the whole
/// request.
void hold_automatics(lc::ControlList& list, const lc::ControlInfoMap& offered)
{
    const auto named = [&](std::string_view name) {
        const ControlOffer* offer = find_offer(offered, name);
        return offer && list.contains(offer->first->id());
    };
    const auto add = [&](std::string_view name, const lc::ControlValue& value) {
        const ControlOffer* offer = find_offer(offered, name);
        if (offer && !list.contains(offer->first->id()))
            list.set(offer->first->id(), value);
    };

    constexpr int32_t kManual = 1;
    for (const std::string name : {"ExposureTime", "AnalogueGain"}) {
        if (!named(name))
            continue;
        if (find_offer(offered, name + "Mode"))
            add(name + "Mode", kManual);
        else if (!is_early_raspberry_pi(offered))
            add("AeEnable", false);
    }
    if (named("ColourGains") || named("ColourTemperature"))
        add("AwbEnable", false);
}

/// The value that undoes a control, or none.
lc::ControlValue neutral_value(const ControlOffer& offer, const lc::ControlInfoMap& offered)
{
    constexpr int32_t kAuto = 0;
    const auto& [id, info] = offer;
    if (id->name() == "AeEnable" || id->name() == "AwbEnable")
        return {true};
    if (id->name() == "ExposureTimeMode" || id->name() == "AnalogueGainMode")
        return {kAuto};
    if (id->name() == "ExposureTime")
        return is_early_raspberry_pi(offered) ? lc::ControlValue(int32_t{0}) : lc::ControlValue();
    if (id->name() == "AnalogueGain")
        return is_early_raspberry_pi(offered) ? lc::ControlValue(0.0F) : lc::ControlValue();
    // Any value of these would keep the automatic mode off.
    if (id->name() == "ColourGains" || id->name() == "ColourTemperature")
        return {};
    const bool usable = info.def().type() == id->type() && !info.def().isArray() && length_of(*id) == kScalar;
    return usable ? info.def() : lc::ControlValue();
}

} // namespace

lc::ControlList parse_controls(std::span<const CameraControl> controls, const lc::ControlInfoMap& offered)
{
    lc::ControlList list(lc::controls::controls);
    for (const CameraControl& control : controls) {
        if (const ControlOffer* offer = find_offer(offered, control.name)) {
            list.set(offer->first->id(), ControlParser(control, *offer->first, offer->second).parse());
            continue;
        }
        std::vector<std::string> names;
        for (const ControlOffer& offer : offered)
            names.push_back(offer.first->name());
        refuse_unknown_control(control, std::move(names));
    }
    hold_automatics(list, offered);
    return list;
}

void turn_off_filters(lc::ControlList& list, const lc::ControlInfoMap& offered)
{
    const auto unnamed = [&](std::string_view name, lc::ControlType type) {
        const ControlOffer* offer = find_offer(offered, name);
        const bool usable = offer && offer->first->type() == type && offer->second.min().type() == type;
        return usable && !list.contains(offer->first->id()) ? offer : nullptr;
    };
    // A camera's list of modes is in their order, and "off" is the first.
    constexpr int32_t kOff = 0;
    const ControlOffer* denoising = unnamed("NoiseReductionMode", lc::ControlTypeInteger32);
    if (denoising && denoising->second.min().get<int32_t>() == kOff)
        list.set(denoising->first->id(), lc::ControlValue(kOff));
    if (const ControlOffer* sharpening = unnamed("Sharpness", lc::ControlTypeFloat))
        list.set(sharpening->first->id(),
                 lc::ControlValue(std::max(0.0F, sharpening->second.min().get<float>())));
}

std::optional<double> set_frame_rate(lc::ControlList& list, const lc::ControlInfoMap& offered,
                                     std::optional<double> fps)
{
    const ControlOffer* offer = find_offer(offered, "FrameDurationLimits");
    if (!offer)
        return std::nullopt;
    const auto& [id, info] = *offer;
    double rate = 0;
    if (const auto named = list.get(lc::controls::FrameDurationLimits)) {
        if ((*named)[0] != (*named)[1] || (*named)[0] <= 0)
            return std::nullopt;
        rate = 1e6 / static_cast<double>((*named)[0]);
    } else {
        const int32_t exposure_us = std::max(list.get(lc::controls::ExposureTime).value_or(0), 1);
        rate = fps.value_or(std::min(kDefaultFps, 1e6 / exposure_us));
    }
    const int64_t duration_us = std::llround(1e6 / rate);
    list.set(id->id(), make_array<int64_t>(*id, std::array{duration_us, duration_us}));

    // The camera keeps to the limits of its sensor's mode, and does not say so.
    const auto microseconds = [](const lc::ControlValue& limit) {
        return limit.type() == lc::ControlTypeInteger64 && !limit.isArray() ? limit.get<int64_t>() : 0;
    };
    const int64_t shortest = microseconds(info.min());
    const int64_t longest = microseconds(info.max());
    if (shortest <= 0 || longest < shortest || (duration_us >= shortest && duration_us <= longest))
        return rate;
    return 1e6 / static_cast<double>(std::clamp(duration_us, shortest, longest));
}

lc::ControlList replace_controls(const lc::ControlList& before, lc::ControlList after,
                                 const lc::ControlInfoMap& offered)
{
    for (const ControlOffer& offer : offered) {
        const unsigned id = offer.first->id();
        if (!before.contains(id) || after.contains(id))
            continue;
        if (const lc::ControlValue value = neutral_value(offer, offered); !value.isNone())
            after.set(id, value);
    }
    return after;
}

std::chrono::microseconds longest_frame(const lc::ControlList& list)
{
    int64_t time = std::max<int64_t>(list.get(lc::controls::ExposureTime).value_or(0),
                                     list.get(lc::controls::FrameDuration).value_or(0));
    if (const auto limits = list.get(lc::controls::FrameDurationLimits))
        time = std::max(time, (*limits)[1]);
    // Nothing else bounds what a camera reports, and multiples of this must not overflow.
    constexpr int64_t kHour = 3'600'000'000;
    return std::chrono::microseconds(std::clamp<int64_t>(time, 0, kHour));
}

} // namespace ungrain

#include "daemon/sources/libcamera/controls.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <libcamera/control_ids.h>

#include "daemon/sources/camera/failures.h"
#include "daemon/sources/camera/negotiation.h"
#include "daemon/sources/libcamera/control_value.h"

namespace ungrain {
namespace {

namespace lc = libcamera;
using Offer = lc::ControlInfoMap::value_type;

/// By name, since which controls exist depends on libcamera's version.
const Offer* find_offer(const lc::ControlInfoMap& offered, std::string_view name)
{
    for (const Offer& offer : offered)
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

/// While its automatic is on, an ISP ignores a fixed value, and a webcam may refuse the whole request.
void hold_automatics(lc::ControlList& list, const lc::ControlInfoMap& offered)
{
    const auto named = [&](std::string_view name) {
        const Offer* offer = find_offer(offered, name);
        return offer && list.contains(offer->first->id());
    };
    const auto add = [&](std::string_view name, const lc::ControlValue& value) {
        const Offer* offer = find_offer(offered, name);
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
lc::ControlValue neutral_value(const Offer& offer, const lc::ControlInfoMap& offered)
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
    // Any value of these would hold the automatic off.
    if (id->name() == "ColourGains" || id->name() == "ColourTemperature")
        return {};
    const bool usable = info.def().type() == id->type() && !info.def().isArray() && !takes_list(*id);
    return usable ? info.def() : lc::ControlValue();
}

} // namespace

lc::ControlList parse_controls(std::span<const CameraControl> controls, const lc::ControlInfoMap& offered)
{
    lc::ControlList list(lc::controls::controls);
    for (const CameraControl& control : controls) {
        if (const Offer* offer = find_offer(offered, control.name)) {
            list.set(offer->first->id(), parse_control_value(control, *offer->first, offer->second));
            continue;
        }
        std::vector<std::string> names;
        for (const Offer& offer : offered)
            names.push_back(offer.first->name());
        refuse_unknown_control(control, std::move(names));
    }
    hold_automatics(list, offered);
    return list;
}

void turn_off_filters(lc::ControlList& list, const lc::ControlInfoMap& offered)
{
    const auto unnamed = [&](std::string_view name, lc::ControlType type) {
        const Offer* offer = find_offer(offered, name);
        const bool usable = offer && offer->first->type() == type && offer->second.min().type() == type;
        return usable && !list.contains(offer->first->id()) ? offer : nullptr;
    };
    // A camera's list of modes is in their order, and "off" is the first.
    constexpr int32_t kOff = 0;
    const Offer* denoising = unnamed("NoiseReductionMode", lc::ControlTypeInteger32);
    if (denoising && denoising->second.min().get<int32_t>() == kOff)
        list.set(denoising->first->id(), lc::ControlValue(kOff));
    if (const Offer* sharpening = unnamed("Sharpness", lc::ControlTypeFloat))
        list.set(sharpening->first->id(),
                 lc::ControlValue(std::max(0.0F, sharpening->second.min().get<float>())));
}

std::optional<double> set_frame_rate(lc::ControlList& list, const lc::ControlInfoMap& offered,
                                     std::optional<double> fps)
{
    const Offer* offer = find_offer(offered, "FrameDurationLimits");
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
    list.set(id->id(), make_list(*id, std::array{duration_us, duration_us}));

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
    for (const Offer& offer : offered) {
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

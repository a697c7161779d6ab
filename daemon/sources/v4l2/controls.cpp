#include "daemon/sources/v4l2/controls.h"

#include <cctype>
#include <optional>

#include <fmt/format.h>

#include "base/system_error.h"
#include "base/text.h"
#include "daemon/sources/camera/failures.h"
#include "settings/config.h"

namespace ungrain::v4l2 {
namespace {

/// "White Balance, Automatic" becomes white_balance_automatic.
std::string identifier(std::string_view title)
{
    std::string name;
    bool gap = false;
    for (const unsigned char c : title) {
        if (std::isalnum(c))
            name.append(gap && !name.empty() ? "_" : "").push_back(static_cast<char>(std::tolower(c)));
        gap = !std::isalnum(c);
    }
    return name;
}

/// Whether it holds one number that we may set.
bool is_settable(const v4l2_query_ext_ctrl& offer)
{
    if (offer.flags & (V4L2_CTRL_FLAG_DISABLED | V4L2_CTRL_FLAG_READ_ONLY | V4L2_CTRL_FLAG_HAS_PAYLOAD))
        return false;
    return offer.type == V4L2_CTRL_TYPE_INTEGER || offer.type == V4L2_CTRL_TYPE_INTEGER64 ||
           offer.type == V4L2_CTRL_TYPE_BOOLEAN || offer.type == V4L2_CTRL_TYPE_MENU ||
           offer.type == V4L2_CTRL_TYPE_INTEGER_MENU;
}

std::optional<int64_t> whole_number(const std::string& text)
{
    return parse_within<int64_t>(text, INT64_MIN, INT64_MAX);
}

} // namespace

Controls::Controls(Node& node) : node_(node)
{
    for (Offer offer{.id = V4L2_CTRL_FLAG_NEXT_CTRL}; node_.call(VIDIOC_QUERY_EXT_CTRL, &offer) == 0;
         offer = {.id = offer.id | V4L2_CTRL_FLAG_NEXT_CTRL})
        if (is_settable(offer))
            offers_.push_back(offer);
}

void Controls::replace(std::span<const CameraControl> controls)
{
    std::vector<Setting> named;
    for (const CameraControl& control : controls) {
        const Offer& offer = find(control);
        named.push_back({&offer, parse(control, offer), &control});
    }
    const auto unnamed = [&](const Offer* offer) {
        return std::ranges::count(named, offer, &Setting::offer) == 0;
    };

    // Backwards, so that a manual value is undone before its automatic mode is turned on again.
    std::vector<Setting> settings;
    for (auto old = named_.rbegin(); old != named_.rend(); ++old)
        if (unnamed(old->offer))
            settings.push_back({old->offer, old->offer->default_value});
    for (const Offer& offer : offers_)
        if (offer.id == V4L2_CID_SHARPNESS && unnamed(&offer))
            settings.push_back({&offer, std::clamp<int64_t>(0, offer.minimum, offer.maximum)});
    settings.insert(settings.end(), named.begin(), named.end());
    apply(settings);

    for (Setting& setting : named)
        setting.origin = nullptr;
    named_ = std::move(named);
}

std::chrono::microseconds Controls::exposure() const
{
    constexpr std::chrono::microseconds kUnit{100};
    for (const Setting& setting : named_)
        if (setting.offer->id == V4L2_CID_EXPOSURE_ABSOLUTE)
            return setting.value * kUnit;
    return {};
}

const Controls::Offer& Controls::find(const CameraControl& control) const
{
    std::vector<std::string> names;
    for (const Offer& offer : offers_) {
        names.push_back(identifier(text_of(offer.name)));
        if (names.back() == control.name)
            return offer;
    }
    refuse_unknown_control(control, std::move(names));
}

int64_t Controls::parse(const CameraControl& control, const Offer& offer) const
{
    const std::string& text = require_one_value(control);
    if (offer.type == V4L2_CTRL_TYPE_MENU || offer.type == V4L2_CTRL_TYPE_INTEGER_MENU)
        return parse_menu(control, offer);
    if (offer.type == V4L2_CTRL_TYPE_BOOLEAN)
        return require_switch(control, text);

    // The kernel would round or clamp any other value, and not say so.
    const std::optional<int64_t> value = whole_number(text);
    if (!value || *value < offer.minimum || *value > offer.maximum ||
        (offer.step > 1 && (static_cast<uint64_t>(*value) - offer.minimum) % offer.step != 0))
        refuse_control(control,
                       fmt::format("takes an integer from {} to {}{} on this camera, not '{}'", offer.minimum,
                                   offer.maximum,
                                   offer.step > 1 ? fmt::format(" in steps of {}", offer.step) : "", text));
    return *value;
}

int64_t Controls::parse_menu(const CameraControl& control, const Offer& offer) const
{
    const std::string& text = control.values[0];
    const std::optional<int64_t> number = whole_number(text);
    std::vector<std::string> items;
    for (int64_t i = offer.minimum; i <= offer.maximum; ++i) {
        v4l2_querymenu item{.id = offer.id, .index = static_cast<uint32_t>(i)};
        if (node_.call(VIDIOC_QUERYMENU, &item) != 0)
            continue;
        const std::string name =
            offer.type == V4L2_CTRL_TYPE_MENU ? identifier(text_of(item.name)) : std::to_string(item.value);
        if (number ? *number == i : name == identifier(text))
            return i;
        items.push_back(fmt::format("{} ({})", i, name));
    }
    refuse_control(control, fmt::format("takes one of {}, not '{}'", fmt::join(items, ", "), text));
}

/// One at a time, since a camera may refuse a value until the control before it has made it manual.
void Controls::apply(std::span<const Setting> settings)
{
    std::vector<Setting> undo;
    for (Setting setting : settings) {
        Setting before = setting;
        const bool known = transfer(VIDIOC_G_EXT_CTRLS, before) == 0;
        const int code = transfer(VIDIOC_S_EXT_CTRLS, setting);
        if (code == 0 && known)
            undo.push_back(before);
        if (code == 0 || !setting.origin)
            continue;

        for (auto step = undo.rbegin(); step != undo.rend(); ++step)
            transfer(VIDIOC_S_EXT_CTRLS, *step);
        if (code != EINVAL && code != ERANGE && code != EACCES && code != EBUSY)
            node_.fail(code, "set " + setting.origin->name);
        refuse_control(*setting.origin, fmt::format("was refused by the driver ({}); if it has an automatic "
                                                    "mode, turn that off earlier in the list of controls",
                                                    reason(code)));
    }
}

int Controls::transfer(unsigned long request, Setting& setting)
{
    const bool wide = setting.offer->type == V4L2_CTRL_TYPE_INTEGER64;
    v4l2_ext_control control{.id = setting.offer->id};
    if (wide)
        control.value64 = setting.value;
    else
        control.value = static_cast<int32_t>(setting.value);
    v4l2_ext_controls list{};
    list.count = 1;
    list.controls = &control;
    const int code = node_.call(request, &list);
    setting.value = wide ? control.value64 : control.value;
    return code;
}

} // namespace ungrain::v4l2

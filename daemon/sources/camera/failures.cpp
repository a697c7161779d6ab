#include "daemon/sources/camera/failures.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/system_error.h"
#include "settings/config.h"

namespace ungrain {

void fail_camera(std::string_view camera, std::string_view action, int code)
{
    if (code == ENODEV)
        throw Error(fmt::format("{} was unplugged", camera));
    if (code == EBUSY)
        throw Error(
            fmt::format("{} is in use by another program; stop that, or choose another camera", camera));

    const char* cure = "see the lines before this one in the log, and dmesg";
    if (code == ENOMEM)
        cure = "set a smaller source.size, or raise cma= on the kernel's command line";
    else if (code == ENOSPC) // The USB host has no bandwidth left.
        cure = "set a smaller source.size, or give it a USB bus of its own";
    throw SystemError(fmt::format("{} failed to {}", camera, action), code, cure);
}

void refuse_control(const CameraControl& control, std::string_view problem)
{
    throw ConfigError(fmt::format("{}: the control {} {}", control.where, control.name, problem));
}

void refuse_unknown_control(const CameraControl& control, std::vector<std::string> known)
{
    std::ranges::sort(known);
    throw ConfigError(fmt::format("{}: the camera has no control {} that can be set; it has {}",
                                  control.where, control.name,
                                  known.empty() ? "none" : fmt::to_string(fmt::join(known, ", "))));
}

bool require_switch(const CameraControl& control, const std::string& text)
{
    if (text != "true" && text != "false" && text != "1" && text != "0")
        refuse_control(control, fmt::format("takes true or false, not '{}'", text));
    return text == "true" || text == "1";
}

const std::string& require_one_value(const CameraControl& control)
{
    if (control.values.size() != 1)
        refuse_control(control, "takes one value, not a list");
    return control.values[0];
}

} // namespace ungrain

#include "tools/ungrain/open_device.h"

#include <cstdio>

#include <fmt/core.h>

#include "base/error.h"
#include "base/printable.h"
#include "settings/tuning.h"
#include "tools/ungrain/warnings.h"

namespace ungrain::tool {

void use_tuning(Device& device)
{
    const TuningFile file(device.info());
    try {
        if (const auto tuning = file.load()) {
            device.set_schedule(tuning->schedule);
            std::fputs(fmt::format("ungrain: {}\n", printable(file.describe(*tuning))).c_str(), stderr);
        }
    } catch (const Error& error) {
        warn(error.what());
    }
}

std::unique_ptr<Device> open_device(const std::string& selector, const std::string& schedule)
{
    const auto chosen = schedule.empty() ? std::nullopt : std::optional(find_schedule(schedule));
    auto device = std::make_unique<Device>(selector);
    device->on_warning(warn);
    if (chosen)
        device->set_schedule(*chosen);
    else
        use_tuning(*device);
    return device;
}

} // namespace ungrain::tool

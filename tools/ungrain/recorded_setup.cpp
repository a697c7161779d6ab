#include "tools/ungrain/recorded_setup.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.h"
#include "isp/opencl/device.h"
#include "tools/ungrain/warnings.h"

namespace ungrain::tool {

namespace {

bool sets_device(const std::string& setting)
{
    return setting.starts_with("device=");
}

bool has_device(const std::string& name)
{
    const std::vector<DeviceInfo> devices = Device::list();
    return std::ranges::find(devices, name, &DeviceInfo::name) != devices.end();
}

} // namespace

bool follows_recording(const ChainOptions& options)
{
    return !options.config_given && std::ranges::all_of(options.overrides, sets_device);
}

Config config_for(const recording::Reader& reader, const ChainOptions& options)
{
    if (options.config_given)
        return load_config(options.config, options.overrides);
    const std::string name = reader.files().front();
    if (!reader.chain())
        throw Error(fmt::format("{} does not say which chain ran; name one with -c", name));
    Config config = parse_recorded(*reader.chain(), name, options.overrides);
    if (std::ranges::none_of(options.overrides, sets_device) && has_device(reader.header().device))
        config.device = reader.header().device;
    return config;
}

Config parse_recorded(const recording::ChainState& state, const std::string& name,
                      std::span<const std::string> overrides)
{
    return parse_config(state.yaml, "the chain in " + name, overrides);
}

void warn_of_setup(const recording::Header& header, const Device& device)
{
    const auto differs = [](std::string_view what, const std::string& then, const std::string& now) {
        if (then != now)
            warn(fmt::format(
                "the recording was made with the {} '{}', and this is '{}'; the result may differ "
                "slightly from the live one",
                what, then, now));
        return then != now;
    };
    if (!differs("device", header.device, device.info().name)) {
        differs("driver", header.driver, device.info().driver);
        differs("schedule", header.schedule, device.schedule().name);
    }
    differs("ungrain release", header.program, UNGRAIN_VERSION);
    if (header.segment > 1)
        warn(fmt::format("this is segment {} of its recording, and the live chain remembered earlier frames; "
                         "only a replay from the first segment equals the live result",
                         header.segment));
}

void warn_of_gaps(const recording::Reader& reader)
{
    if (reader.lost() > 0)
        warn(fmt::format("the recorder lost {} frames that the live chain saw; only the first {} frames here "
                         "can equal the live result",
                         reader.lost(), reader.frames_before_loss()));
    for (const std::string& damage : reader.damage())
        warn(damage);
}

} // namespace ungrain::tool

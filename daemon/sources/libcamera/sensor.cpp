#include "daemon/sources/libcamera/sensor.h"

#include <algorithm>
#include <cstdlib>
#include <string>

#include <libcamera/control_ids.h>
#include <libcamera/property_ids.h>

#include "daemon/sources/libcamera/muted_log.h"
#include "daemon/sources/libcamera/version.h"

namespace ungrain {
namespace {

namespace lc = libcamera;

Size size_of(const lc::Size& size)
{
    return {static_cast<int>(size.width), static_cast<int>(size.height)};
}

/// Zero unless the format is a sensor's own. Only names tell: SRGGB10_CSI2P is Bayer, and R12 is monochrome.
int raw_bits(const std::string& name)
{
    const size_t digits = name.find_first_of("0123456789");
    const bool raw = (name.starts_with('S') && digits == 5) || (name.starts_with('R') && digits == 1);
    return raw ? std::atoi(name.c_str() + digits) : 0;
}

/// A pipeline that knows no modes ignores them in silence, so it accepts an impossible one too.
bool heeds_modes(lc::Camera& camera)
{
    const auto configuration = camera.generateConfiguration({lc::StreamRole::VideoRecording});
    if (!configuration || configuration->empty())
        return false;
    request_sensor_mode(*configuration, {});
    return configuration->validate() == lc::CameraConfiguration::Invalid;
}

} // namespace

std::vector<SensorMode> list_sensor_modes(lc::Camera& camera)
{
    const MutedLog muted; // Pipelines log these questions as errors.
    const auto raw = camera.generateConfiguration({lc::StreamRole::Raw});
    if (!raw || raw->empty() || !heeds_modes(camera))
        return {};
    return sensor_modes_in(raw->at(0).formats());
}

std::vector<SensorMode> sensor_modes_in(const lc::StreamFormats& formats)
{
    std::vector<SensorMode> modes;
    for (const lc::PixelFormat& format : formats.pixelformats()) {
        const int bits = raw_bits(format.toString());
        if (bits == 0)
            continue;
        for (const lc::Size& size : formats.sizes(format))
            if (const SensorMode mode{size_of(size), bits}; std::ranges::count(modes, mode) == 0)
                modes.push_back(mode);
    }
    return modes;
}

void request_sensor_mode([[maybe_unused]] lc::CameraConfiguration& configuration,
                         [[maybe_unused]] const SensorMode& mode)
{
#if LIBCAMERA_AT_LEAST(0, 2)
    lc::SensorConfiguration sensor;
    sensor.outputSize = lc::Size(mode.size.width, mode.size.height);
    sensor.bitDepth = mode.bits.value_or(0);
    configuration.sensorConfig = sensor;
#endif
}

std::optional<SensorCrop> sensor_crop(const lc::ControlList& properties, const lc::ControlInfoMap& offered,
                                      const lc::ControlList& controls)
{
    // The mode decides the most that can be seen. The ISP cuts that to the picture's shape, unless told
    // otherwise.
    lc::Rectangle area = properties.get(lc::properties::ScalerCropMaximum).value_or(lc::Rectangle());
    if (const auto offer = offered.find(&lc::controls::ScalerCrop); offer != offered.end()) {
        const lc::ControlValue& initial = offer->second.def();
        if (initial.type() == lc::ControlTypeRectangle && !initial.get<lc::Rectangle>().isNull())
            area = initial.get<lc::Rectangle>();
    }
    area = controls.get(lc::controls::ScalerCrop).value_or(area);

    const auto active = properties.get(lc::properties::PixelArrayActiveAreas);
    if (area.isNull() || !active || active->empty())
        return std::nullopt;
    return SensorCrop{{area.x, area.y, size_of(area.size())}, size_of((*active)[0].size())};
}

} // namespace ungrain

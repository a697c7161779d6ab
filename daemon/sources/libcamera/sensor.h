#pragma once

#include <optional>
#include <vector>

#include <libcamera/camera.h>
#include <libcamera/controls.h>
#include <libcamera/stream.h>

#include "daemon/sources/camera/negotiation.h"
#include "settings/config.h"

namespace ungrain {

/// The modes that can be chosen, which most pipelines do not allow. It needs no claim on the camera.
std::vector<SensorMode> list_sensor_modes(libcamera::Camera& camera);
/// The modes that a raw stream's formats stand for.
std::vector<SensorMode> sensor_modes_in(const libcamera::StreamFormats& formats);
/// `mode` is one from list_sensor_modes().
void request_sensor_mode(libcamera::CameraConfiguration& configuration, const SensorMode& mode);

/// What a configured camera will show when it starts with `controls`. Empty if it does not tell.
std::optional<SensorCrop> sensor_crop(const libcamera::ControlList& properties,
                                      const libcamera::ControlInfoMap& offered,
                                      const libcamera::ControlList& controls);

} // namespace ungrain

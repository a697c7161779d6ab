#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <libcamera/camera.h>

#include "daemon/pipeline/format.h"
#include "daemon/sources/camera/negotiation.h"
#include "settings/config.h"

namespace ungrain {

/// The camera's model, or its id if it has none.
std::string camera_model(const libcamera::Camera& camera);

/// These three need no claim on the camera.
std::vector<FormatSizes> list_formats(libcamera::Camera& camera);
bool shows_color(libcamera::Camera& camera); ///< Uncompressed.
bool offers_mjpeg(libcamera::Camera& camera);

/// The modes that can be chosen, which most pipelines do not allow. It needs no claim on the camera.
std::vector<SensorMode> list_sensor_modes(libcamera::Camera& camera);
/// The modes that a raw stream's formats stand for.
std::vector<SensorMode> sensor_modes_in(const libcamera::StreamFormats& formats);
/// What a configured camera will show when it starts with `controls`. Empty if it does not tell.
std::optional<SensorCrop> sensor_crop(const libcamera::ControlList& properties,
                                      const libcamera::ControlInfoMap& offered,
                                      const libcamera::ControlList& controls);

/// What a camera has agreed to deliver.
struct CameraStream {
    std::unique_ptr<libcamera::CameraConfiguration> configuration;
    Format format; ///< With a rate only for a webcam. For others, that is a matter of controls.
};

/// Configures a camera that has been acquired. Throws a ConfigError if it has no format that can be read, or
/// lacks the configured mode.
CameraStream configure(libcamera::Camera& camera, LibcameraConfig config);

} // namespace ungrain

#pragma once

#include <memory>
#include <string>
#include <vector>

#include <libcamera/camera.h>

#include "daemon/pipeline/format.h"
#include "daemon/sources/camera/negotiation.h"

namespace ungrain {

struct LibcameraConfig;

/// The camera's model, or its id if it has none.
std::string camera_model(const libcamera::Camera& camera);

/// These two need no claim on the camera.
std::vector<FormatSizes> list_formats(libcamera::Camera& camera);
bool shows_color(libcamera::Camera& camera);

/// What a camera has agreed to deliver.
struct CameraStream {
    std::unique_ptr<libcamera::CameraConfiguration> configuration;
    Format format; ///< With a rate only for a webcam. For others, that is a matter of controls.
};

/// Configures a camera that has been acquired. Throws a ConfigError if it has no format that can be read, or
/// lacks the configured mode.
CameraStream configure(libcamera::Camera& camera, LibcameraConfig config);

} // namespace ungrain

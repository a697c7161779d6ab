#pragma once

#include <span>

#include <libcamera/controls.h>

#include "isp/config/config.h"

namespace ungrain {

/// Gives the configuration's controls the types that the camera has for them, and adds the switches
/// that a fixed exposure or gain needs. Throws a ConfigError that says what the camera would accept.
libcamera::ControlList parse_controls(std::span<const CameraControl> controls,
                                      const libcamera::ControlInfoMap& offered);

/// Adds FrameDurationLimits, unless the list has them. False if the camera lacks that control.
bool set_frame_rate(libcamera::ControlList& list, const libcamera::ControlInfoMap& offered, double fps);

} // namespace ungrain

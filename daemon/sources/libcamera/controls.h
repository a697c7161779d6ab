#pragma once

#include <chrono>
#include <optional>
#include <span>

#include <libcamera/controls.h>

#include "settings/config.h"

namespace ungrain {

/// Reads the configuration's controls, and turns off the automatic modes that would override them. Throws a
/// ConfigError that says what the camera would accept.
libcamera::ControlList parse_controls(std::span<const CameraControl> controls,
                                      const libcamera::ControlInfoMap& offered);

/// Turns the camera's own denoising and sharpening off, where it can and the list does not name them. The
/// first smears the noise into blotches that no stage can tell from detail, and the second amplifies it.
void turn_off_filters(libcamera::ControlList& list, const libcamera::ControlInfoMap& offered);

/// Adds FrameDurationLimits, unless the list has them. Without `fps` they are for kDefaultFps, or as slow as
/// a fixed exposure needs. Returns the rate that will come of it, or nothing if the camera lacks that control
/// or the list lets the rate vary.
std::optional<double> set_frame_rate(libcamera::ControlList& list, const libcamera::ControlInfoMap& offered,
                                     std::optional<double> fps);

/// What takes a running camera from `before` to `after`. A control keeps its last value, so each that is no
/// longer named returns to automatic mode, or to its default if the camera reports one.
libcamera::ControlList replace_controls(const libcamera::ControlList& before, libcamera::ControlList after,
                                        const libcamera::ControlInfoMap& offered);

/// The longest exposure or frame duration in some controls or metadata. Zero if there is none.
std::chrono::microseconds longest_frame(const libcamera::ControlList& list);

} // namespace ungrain

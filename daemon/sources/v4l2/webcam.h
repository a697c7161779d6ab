#pragma once

#include <optional>

#include "daemon/sources/camera/negotiation.h"
#include "daemon/sources/v4l2/node.h"
#include "isp/frame.h"
#include "media/clip/format.h"

namespace ungrain::v4l2 {

/// The largest size up to 1920x1080 at which the USB camera that libcamera calls `model` delivers 25 frames a
/// second, or else its fastest. Only the `named` format counts if the camera has it, otherwise all that are
/// uncompressed and in colour, and otherwise MJPEG. Empty if there is no such camera.
std::optional<Size> smooth_webcam_size(const Survey& survey, std::string_view model,
                                       const FormatOffer& named);

/// The highest rate that the camera lists for a format and size, or zero.
double fastest_webcam_rate(const Survey& survey, std::string_view model, const FormatOffer& offer, Size size);

/// The rate of that camera, once libcamera has set it to this format and size. Empty if that is not known.
std::optional<Ratio> webcam_rate(const Survey& survey, std::string_view model, const FormatOffer& offer,
                                 Size size);

} // namespace ungrain::v4l2

#pragma once

#include <optional>

#include "daemon/sources/camera/negotiation.h"
#include "daemon/sources/v4l2/node.h"

namespace ungrain::v4l2 {

/// Empty if the node does not crop.
std::optional<SensorCrop> read_crop(Node& node);

/// An ISP scales its crop to the picture's size, whatever their shapes. Unless the two agree, this crops to
/// the largest centred area of the picture's shape. Returns whether it changed the node.
bool crop_to_shape(Node& node, Size picture);

} // namespace ungrain::v4l2

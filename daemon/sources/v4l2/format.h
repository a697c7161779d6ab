#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/pipeline/format.h"
#include "daemon/sources/camera/negotiation.h"
#include "daemon/sources/v4l2/node.h"

namespace ungrain::v4l2 {

/// What a node has agreed to deliver.
struct Stream {
    Format format;
    std::vector<size_t> strides; ///< One for each dma-buf of a frame.
    bool sets_rate = false;
    double frame_seconds = 0;       ///< Zero if the driver does not tell.
    std::optional<SensorCrop> crop; ///< Empty if the node does not crop.
};

/// Sets the node's format, crop and frame rate. Throws a ConfigError if it has no format that can be read.
Stream configure(Node& node, const CameraConfig& config);

FormatOffer offer_of(uint32_t fourcc);
std::vector<uint32_t> list_fourccs(Node& node);
std::string fourcc_name(uint32_t fourcc);
/// The highest rate that the node lists for a format and size, or zero.
double fastest_rate(Node& node, uint32_t fourcc, Size size);
/// The rate that the node is set to, if it has this format and size, and tells.
std::optional<Ratio> rate_at(Node& node, const FormatOffer& offer, Size size);
/// For FormatSizes.
std::vector<std::string> list_sizes(Node& node, uint32_t fourcc);

} // namespace ungrain::v4l2

#pragma once

#include "daemon/sinks/stream/gst/elements.h"
#include "daemon/sinks/stream/streaming.h"

namespace ungrain::gst {

/// As in the names of elements and caps.
inline std::string name_of(Codec codec)
{
    return codec == Codec::H264 ? "h264" : "h265";
}

/// As Streaming::encoders().
std::vector<std::string> installed_encoders(const EncoderConfig& config);

/// Adds the encoder, set to give each frame back at once, and a parser.
void add_encoder(Row& row, const ClipFormat& format, const EncoderConfig& config, const std::string& name);

} // namespace ungrain::gst

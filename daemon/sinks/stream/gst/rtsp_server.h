#pragma once

#include "daemon/sinks/stream/streaming.h"

namespace ungrain::gst {

/// As Streaming::serve(). Paths on one port share a server.
std::unique_ptr<RtspPath> serve_rtsp(const RtspSinkConfig& config, const std::string& password);

} // namespace ungrain::gst

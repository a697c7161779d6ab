#pragma once

#include <memory>

#include "daemon/pipeline/sink.h"
#include "settings/config.h"

namespace ungrain {

// `lossless` is for a source that can wait: times are the clip's, and an error is final.

std::unique_ptr<Sink> make_video_sink(Device& device, const VideoSinkConfig& config, bool lossless);
std::unique_ptr<Sink> make_rtsp_sink(Device& device, const RtspSinkConfig& config);
std::unique_ptr<Sink> make_gstreamer_sink(Device& device, const GstreamerSinkConfig& config, bool lossless);

} // namespace ungrain

#pragma once

#include <memory>

#include "daemon/pipeline/sink.h"
#include "settings/config.h"

namespace ungrain {

class EventLoop;

/// Shows the newest frame on a display. While there is none it drops frames and keeps looking.
std::unique_ptr<Sink> make_drm_sink(Device& device, EventLoop& loop, const DrmSinkConfig& config);

} // namespace ungrain

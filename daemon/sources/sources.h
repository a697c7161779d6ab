#pragma once

#include <memory>

#include "daemon/pipeline/source.h"
#include "settings/config.h"

namespace ungrain {

class Device;
class EventLoop;

/// A libcamera camera. It waits for one that is absent or busy, and starts it again after a failure or
/// a stall. libcamera allows a process only one of these at a time.
std::unique_ptr<Source> make_libcamera_source(Device& device, EventLoop& loop, const LibcameraConfig& config);
/// A V4L2 capture node, for ISPs that libcamera lacks. It waits and retries as a libcamera camera does.
std::unique_ptr<Source> make_v4l2_source(Device& device, EventLoop& loop, const V4l2Config& config);
/// A Y4M or raw clip, once or in a loop. It loses nothing.
std::unique_ptr<Source> make_file_source(Device& device, const FileSourceConfig& config);
/// The synthetic scene, paced like a camera.
std::unique_ptr<Source> make_pattern_source(Device& device, const PatternConfig& config);

} // namespace ungrain

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "daemon/pipeline/source.h"
#include "daemon/sources/camera/negotiation.h"

namespace ungrain {

class Device;
class EventLoop;
struct LibcameraConfig;

/// A libcamera camera. It waits for one that is absent or busy, and starts it again after a failure or
/// a stall. libcamera allows a process only one of these at a time.
std::unique_ptr<Source> make_libcamera_source(Device& device, EventLoop& loop, const LibcameraConfig& config);

struct CameraInfo {
    std::string id;
    std::string model;
    std::vector<FormatSizes> formats;
    std::vector<std::string> modes; ///< What source.mode can be.
};

/// It acquires nothing, so it also lists cameras that are in use.
std::vector<CameraInfo> list_cameras();

} // namespace ungrain

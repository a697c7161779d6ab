#pragma once

#include "daemon/pipeline/source.h"
#include "daemon/sources/camera/negotiation.h"
#include "daemon/sources/v4l2/node.h"

namespace ungrain {

class Device;
class EventLoop;
struct V4l2Config;

/// A V4L2 capture node, for ISPs that libcamera lacks. It waits and retries as a libcamera camera does.
std::unique_ptr<Source> make_v4l2_source(Device& device, EventLoop& loop, const V4l2Config& config);

struct NodeInfo {
    v4l2::Identity identity;
    std::vector<FormatSizes> formats;
};

/// It changes nothing, so it also lists nodes that are in use.
std::vector<NodeInfo> list_v4l2_nodes();

} // namespace ungrain

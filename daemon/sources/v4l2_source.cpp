#include "daemon/sources/camera/retrying_source.h"
#include "daemon/sources/sources.h"
#include "daemon/sources/v4l2/capture.h"

namespace ungrain {

std::unique_ptr<Source> make_v4l2_source(Device& device, EventLoop& loop, const V4l2Config& config)
{
    return make_retrying_source(loop, config, [&device, &loop, config](auto& listener) {
        return std::make_unique<v4l2::Capture>(device, loop, v4l2::open_node(config.device), config,
                                               listener);
    });
}

} // namespace ungrain

#include "daemon/sources/v4l2_source.h"

#include "base/error.h"
#include "daemon/log.h"
#include "daemon/sources/camera/retrying_source.h"
#include "daemon/sources/v4l2/capture.h"
#include "settings/config.h"

namespace ungrain {

std::unique_ptr<Source> make_v4l2_source(Device& device, EventLoop& loop, const V4l2Config& config)
{
    return make_retrying_source(loop, config, [&device, &loop, config](auto& listener) {
        return std::make_unique<v4l2::Capture>(device, loop, v4l2::open_node(config.device), config,
                                               listener);
    });
}

std::vector<NodeInfo> list_v4l2_nodes()
{
    std::vector<NodeInfo> result;
    const v4l2::Survey survey = v4l2::survey_nodes();
    for (const auto& node : survey.nodes) {
        NodeInfo& info = result.emplace_back(NodeInfo{node->identity()});
        try {
            for (const uint32_t fourcc : v4l2::list_fourccs(*node))
                info.formats.push_back({v4l2::fourcc_name(fourcc), v4l2::list_sizes(*node, fourcc)});
        } catch (const Error& error) {
            log::warning("{}", error.what());
        }
    }
    return result;
}

} // namespace ungrain

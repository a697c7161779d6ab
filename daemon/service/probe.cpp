#include "daemon/service/probe.h"

#include <algorithm>
#include <cstdlib>

#include <drm_fourcc.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "daemon/log.h"
#include "daemon/sinks/drm/card.h"
#include "daemon/sources/libcamera_source.h"
#include "daemon/sources/v4l2_source.h"

namespace ungrain {
namespace {

using Json = nlohmann::ordered_json;

Json describe(const std::vector<FormatSizes>& offers)
{
    Json formats = Json::array();
    for (const auto& [format, sizes] : offers)
        formats.push_back({{"format", format}, {"sizes", sizes}});
    return formats;
}

void add_cameras(Json& cameras)
{
    for (const CameraInfo& camera : list_cameras())
        cameras.push_back({{"id", camera.id},
                           {"model", camera.model},
                           {"formats", describe(camera.formats)},
                           {"modes", camera.modes}});
}

void add_nodes(Json& nodes)
{
    for (const auto& [node, formats] : list_v4l2_nodes())
        nodes.push_back({{"device", node.path},
                         {"name", node.name},
                         {"card", node.card},
                         {"driver", node.driver},
                         {"bus", node.bus},
                         {"multiplanar", node.multiplanar},
                         {"formats", describe(formats)}});
}

void add_displays(Json& displays, const drm::Card& card)
{
    const std::vector<drm::Plane> planes = card.planes();
    for (const drm::Connector& connector : card.connectors(true)) {
        std::vector<std::string> modes;
        for (const drm::Mode& mode : connector.modes)
            if (std::ranges::find(modes, mode.name()) == modes.end())
                modes.push_back(mode.name());
        const bool nv12 = std::ranges::any_of(planes, [&](const drm::Plane& plane) {
            return (plane.possible_crtcs & connector.possible_crtcs) && plane.supports(DRM_FORMAT_NV12);
        });
        displays.push_back({{"card", card.path()},
                            {"driver", card.driver()},
                            {"connector", connector.name},
                            {"connected", connector.connected},
                            {"modes", modes},
                            {"nv12", nv12}});
    }
}

template <class Step>
void attempt(Step step)
{
    try {
        step();
    } catch (const Error& error) {
        log::warning("{}", error.what());
    }
}

} // namespace

std::string probe_json()
{
    // libcamera logs as it starts, before its functions can set a level.
    setenv("LIBCAMERA_LOG_LEVELS", "*:WARN", 0);
    Json report{{"cameras", Json::array()}, {"v4l2_nodes", Json::array()}, {"displays", Json::array()}};
    attempt([&] { add_cameras(report["cameras"]); });
    attempt([&] { add_nodes(report["v4l2_nodes"]); });
    for (const std::string& path : drm::Card::list())
        attempt([&] { add_displays(report["displays"], drm::Card(path)); });
    // A USB camera's name need not be valid UTF-8.
    return report.dump(2, ' ', false, Json::error_handler_t::replace);
}

} // namespace ungrain

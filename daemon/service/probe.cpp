#include <algorithm>
#include <cstdlib>

#include <drm_fourcc.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "daemon/log.h"
#include "daemon/service/run.h"
#include "daemon/sinks/drm/card.h"
#include "daemon/sources/libcamera/format.h"
#include "daemon/sources/libcamera/library.h"
#include "daemon/sources/v4l2/format.h"

namespace ungrain {
namespace {

using nlohmann::ordered_json;

template <class Step>
void attempt(Step step)
{
    try {
        step();
    } catch (const Error& error) {
        log::warning("{}", error.what());
    }
}

ordered_json list_offers(const std::vector<FormatSizes>& offers)
{
    ordered_json formats = ordered_json::array();
    for (const auto& [format, sizes] : offers)
        formats.push_back({{"format", format}, {"sizes", sizes}});
    return formats;
}

/// It acquires nothing, so it also lists cameras that are in use.
void add_cameras(ordered_json& cameras)
{
    const auto manager = start_manager();
    for (const auto& camera : manager->cameras()) {
        const ordered_json formats = list_offers(list_formats(*camera));
        std::vector<std::string> modes;
        for (const SensorMode& mode : list_sensor_modes(*camera))
            modes.push_back(mode_name(mode));
        cameras.push_back(
            {{"id", camera->id()}, {"model", camera_model(*camera)}, {"formats", formats}, {"modes", modes}});
    }
}

/// It changes nothing, so it also lists nodes that are in use.
void add_nodes(ordered_json& nodes)
{
    const v4l2::Survey survey = v4l2::survey_nodes();
    for (const auto& node : survey.nodes) {
        std::vector<FormatSizes> formats;
        attempt([&] {
            for (const uint32_t fourcc : v4l2::list_fourccs(*node))
                formats.push_back({v4l2::fourcc_name(fourcc), v4l2::list_sizes(*node, fourcc)});
        });
        const v4l2::Identity& identity = node->identity();
        nodes.push_back({{"device", identity.path},
                         {"name", identity.name},
                         {"card", identity.card},
                         {"driver", identity.driver},
                         {"bus", identity.bus},
                         {"multiplanar", identity.multiplanar},
                         {"formats", list_offers(formats)}});
    }
}

void add_displays(ordered_json& displays, const drm::Card& card)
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

} // namespace

std::string probe_json()
{
    // libcamera logs as it starts, before its functions can set a level.
    setenv("LIBCAMERA_LOG_LEVELS", "*:WARN", 0);
    ordered_json report{{"cameras", ordered_json::array()},
                        {"v4l2_nodes", ordered_json::array()},
                        {"displays", ordered_json::array()}};
    attempt([&] { add_cameras(report["cameras"]); });
    attempt([&] { add_nodes(report["v4l2_nodes"]); });
    for (const std::string& path : drm::Card::list())
        attempt([&] { add_displays(report["displays"], drm::Card(path)); });
    // A USB camera's name need not be valid UTF-8.
    return report.dump(2, ' ', false, ordered_json::error_handler_t::replace);
}

} // namespace ungrain

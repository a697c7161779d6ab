#include "daemon/sinks/drm/output.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "isp/error.h"

namespace ungrain::drm {
namespace {

Connector choose_connector(const Card& card, const SinkConfig& config, bool probe)
{
    std::vector<std::string> others;
    for (Connector& connector : card.connectors(probe)) {
        const bool usable = connector.connected && !connector.modes.empty();
        if (usable && (config.connector.empty() || connector.name == config.connector))
            return std::move(connector);
        others.push_back(connector.name + (usable ? " (connected)" : ""));
    }
    throw Error(fmt::format("nothing is connected to {}{}{}, which has {}", config.connector,
                            config.connector.empty() ? "" : " of ", card.path(),
                            others.empty() ? "no connectors" : fmt::to_string(fmt::join(others, ", "))));
}

/// The CRTC that drives the connector already needs no rerouting; failing that, an idle one disturbs nothing.
Crtc choose_crtc(const Card& card, const Connector& connector)
{
    std::optional<Crtc> idle;
    for (Crtc& crtc : card.crtcs()) {
        if (crtc.id == connector.value("CRTC_ID"))
            return std::move(crtc);
        if (!idle && (crtc.mask & connector.possible_crtcs) && crtc.value("MODE_ID") == 0)
            idle = std::move(crtc);
    }
    if (!idle)
        throw Error(fmt::format("{} has no free CRTC for {}; disconnect another display", card.path(),
                                connector.name));
    return *idle;
}

std::vector<Plane> choose_planes(const Card& card, const Crtc& crtc)
{
    std::vector<Plane> planes = card.planes();
    std::erase_if(planes, [&](const Plane& plane) {
        const uint64_t owner = plane.value("CRTC_ID");
        return !(plane.possible_crtcs & crtc.mask) || (owner != 0 && owner != crtc.id);
    });
    const auto is_primary = [](const Plane& plane) { return plane.value("type") == DRM_PLANE_TYPE_PRIMARY; };
    std::stable_partition(planes.begin(), planes.end(), is_primary);
    if (planes.empty() || !is_primary(planes.front()))
        throw Error(fmt::format("{} has no free primary plane", card.path()));
    return planes;
}

Output open_output(const std::string& path, const SinkConfig& config, bool probe)
{
    auto card = std::make_shared<const Card>(path);
    Connector connector = choose_connector(*card, config, probe);
    if (!card->is_master())
        throw Error(
            fmt::format("another program holds {}, most likely a desktop or a boot splash; stop it, or "
                        "switch to a text console",
                        path));
    const Mode mode = choose_mode(connector.modes, config);
    Crtc crtc = choose_crtc(*card, connector);
    std::vector<Plane> planes = choose_planes(*card, crtc);
    return {std::move(card), std::move(connector), mode, std::move(crtc), std::move(planes)};
}

} // namespace

Mode choose_mode(std::span<const Mode> modes, const SinkConfig& config)
{
    // Wide enough for 60 to match 59.94, where there is nothing nearer.
    constexpr double kRefreshTolerance = 0.5;
    const auto rank = [&](const Mode& mode) {
        return std::tuple((mode.info.flags & DRM_MODE_FLAG_INTERLACE) != 0,
                          config.refresh ? std::abs(mode.refresh() - *config.refresh) : 0,
                          (mode.info.type & DRM_MODE_TYPE_PREFERRED) == 0);
    };

    const Mode* best = nullptr;
    std::vector<std::string> names;
    for (const Mode& mode : modes) {
        if (std::ranges::find(names, mode.name()) == names.end())
            names.push_back(mode.name());
        const bool matches =
            (!config.mode || mode.size() == *config.mode) &&
            (!config.refresh || std::abs(mode.refresh() - *config.refresh) < kRefreshTolerance);
        if (matches && (!best || rank(mode) < rank(*best)))
            best = &mode;
    }
    if (!best)
        throw Error(fmt::format("the display lacks the configured mode; it has {}", fmt::join(names, ", ")));
    return *best;
}

Output find_output(const SinkConfig& config, bool probe)
{
    std::vector<std::string> reasons;
    for (const std::string& path : config.card.empty() ? Card::list() : std::vector{config.card}) {
        try {
            return open_output(path, config, probe);
        } catch (const Error& error) {
            reasons.emplace_back(error.what());
        }
    }
    if (reasons.empty())
        throw Error("there is no card in /dev/dri");
    throw Error(fmt::to_string(fmt::join(reasons, "; ")));
}

} // namespace ungrain::drm

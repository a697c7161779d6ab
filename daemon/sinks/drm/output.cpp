#include "daemon/sinks/drm/output.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.h"

namespace ungrain::drm {
namespace {

/// One whose state is unknown must be named, or it would take the place of a monitor that comes later.
bool might_do(const Connector& connector, const DrmSinkConfig& config)
{
    if (config.connector.empty())
        return connector.connected;
    return connector.name == config.connector && (connector.connected || connector.uncertain);
}

Connector choose_connector(const Card& card, std::span<const Connector> all, const DrmSinkConfig& config,
                           bool probed)
{
    std::vector<std::string> names;
    for (const Connector& known : all) {
        const bool never_probed = known.uncertain && known.modes.empty();
        if (never_probed || might_do(known, config)) {
            Connector connector = probed ? known : card.connector(known.id, true);
            if (might_do(connector, config) && !connector.modes.empty())
                return connector;
        }
        const char* state = known.connected ? " (connected)" : known.uncertain ? " (state unknown)" : "";
        names.push_back(known.name + (known.modes.empty() ? "" : state));
    }
    if (names.empty())
        throw Error(fmt::format("{} has no connectors", card.path()));
    throw Error(fmt::format(
        "nothing is connected to {}{}{}; connect a monitor, or set the sink's 'connector' "
        "to one of {}",
        config.connector, config.connector.empty() ? "" : " of ", card.path(), fmt::join(names, ", ")));
}

/// The connector's own CRTC needs no rerouting. Failing that, the one that disturbs least: a CRTC stays on
/// after its monitor has gone, and small boards have only one for all their connectors.
Crtc choose_crtc(const Card& card, const Connector& connector, std::span<const Connector> all)
{
    const auto disturbance = [&](const Crtc& crtc) {
        const auto shows = [&](const Connector& other) {
            return other.connected && other.value("CRTC_ID") == crtc.id;
        };
        return std::tuple(crtc.id != connector.value("CRTC_ID"), std::ranges::any_of(all, shows),
                          crtc.value("MODE_ID") != 0);
    };
    std::vector<Crtc> crtcs = card.crtcs();
    std::erase_if(crtcs, [&](const Crtc& crtc) { return !(crtc.mask & connector.possible_crtcs); });
    if (crtcs.empty())
        throw Error(
            fmt::format("{} has no CRTC for {}; choose another connector", card.path(), connector.name));
    return *std::ranges::min_element(crtcs, {}, disturbance);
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
        throw Error(fmt::format("{} has no free primary plane; disconnect another display", card.path()));
    return planes;
}

Output open_output(const std::string& path, const DrmSinkConfig& config, bool probe)
{
    auto card = std::make_shared<const Card>(path);
    std::vector<Connector> others = card->connectors(probe);
    Connector connector = choose_connector(*card, others, config, probe);
    if (!card->is_master())
        throw Error(
            fmt::format("another program holds {}, most likely a desktop or a boot splash; stop it, or "
                        "switch to a text console",
                        path));
    const Mode mode = choose_mode(connector.modes, config);
    Crtc crtc = choose_crtc(*card, connector, others);
    std::vector<Plane> planes = choose_planes(*card, crtc);
    std::erase_if(others, [&](const Connector& other) {
        return other.id == connector.id || other.value("CRTC_ID") != crtc.id;
    });
    return {std::move(card), std::move(connector), mode,
            std::move(crtc), std::move(planes),    std::move(others)};
}

} // namespace

Mode choose_mode(std::span<const Mode> modes, const DrmSinkConfig& config)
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

Output find_output(const DrmSinkConfig& config, bool probe)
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
        throw Error("there is no card in /dev/dri; load the display's driver, or remove the drm sink");
    throw Error(fmt::to_string(fmt::join(reasons, ". Also, ")));
}

} // namespace ungrain::drm

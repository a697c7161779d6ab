#pragma once

#include <span>

#include "daemon/sinks/drm/card.h"
#include "settings/config.h"

namespace ungrain::drm {

/// A connected display, with the mode, the CRTC and the planes that can drive it.
struct Output {
    std::shared_ptr<const Card> card;
    Connector connector;
    Mode mode;
    Crtc crtc;
    std::vector<Plane> planes;        ///< The primary plane comes first.
    std::vector<Connector> displaced; ///< Others that the CRTC drives now, and that must leave it.

    std::string name() const { return connector.name + " of " + card->path(); }
};

/// The mode that the configuration names, or the display's preferred one. Throws an Error with the choices.
Mode choose_mode(std::span<const Mode> modes, const DrmSinkConfig& config);

/// Opens the first display that matches, as its card's master. Throws an Error that says why there is none.
/// With `probe` every connector is asked afresh, and otherwise only those that might do.
Output find_output(const DrmSinkConfig& config, bool probe);

} // namespace ungrain::drm

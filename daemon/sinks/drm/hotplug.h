#pragma once

#include "base/unique_fd.h"

namespace ungrain::drm {

/// Hears the kernel's uevents. After a hotplug, some drivers update a connector's state only when probed.
class Hotplug {
public:
    Hotplug();

    /// Whether a display card has had an event since the last call. Never blocks.
    bool happened() const;

private:
    UniqueFd socket_;
};

} // namespace ungrain::drm

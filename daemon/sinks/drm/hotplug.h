#pragma once

#include <memory>

#include <systemd/sd-device.h>

namespace ungrain::drm {

/// Hears udev's events. After a hotplug, some drivers update a connector's state only when probed. Most do it
/// by themselves, so it is no error if udevd is absent or a sandbox refuses the socket.
class Hotplug {
public:
    Hotplug();

    /// Whether a display card has had an event since the last call. Never blocks.
    bool happened() const;

private:
    std::unique_ptr<sd_device_monitor, sd_device_monitor* (*)(sd_device_monitor*)> monitor_;
};

} // namespace ungrain::drm

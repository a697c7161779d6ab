#include "daemon/sinks/drm/hotplug.h"

namespace ungrain::drm {

Hotplug::Hotplug() : monitor_(nullptr, sd_device_monitor_unref)
{
    // Before systemd 257, only an event loop can read a monitor. This one gets a loop to itself.
    sd_event* loop = nullptr;
    sd_device_monitor* monitor = nullptr;
    const bool started = sd_event_new(&loop) >= 0 && sd_device_monitor_new(&monitor) >= 0 &&
                         sd_device_monitor_filter_add_match_subsystem_devtype(monitor, "drm", nullptr) >= 0 &&
                         sd_device_monitor_attach_event(monitor, loop) >= 0 &&
                         sd_device_monitor_start(monitor, nullptr, nullptr) >= 0;
    sd_event_unref(loop); // The monitor holds a reference.
    monitor_.reset(started ? monitor : sd_device_monitor_unref(monitor));
}

bool Hotplug::happened() const
{
    // The kernel applies the filter, so whatever wakes the loop is a card's event, or the loss of some.
    bool found = false;
    while (monitor_ && sd_event_run(sd_device_monitor_get_event(monitor_.get()), 0) > 0)
        found = true;
    return found;
}

} // namespace ungrain::drm

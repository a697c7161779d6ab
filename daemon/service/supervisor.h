#pragma once

#include <string>

#include "daemon/event_loop.h"
#include "daemon/pipeline/pipeline.h"

namespace ungrain {

/// Whether the worker deserves a watchdog ping, if one is due every `period`.
bool is_advancing(const Pipeline::Activity& activity, Clock::time_point now, Clock::duration period);

/// The daemon's side of systemd's notify protocol. Without systemd it does nothing. The main thread owns it.
class Supervisor {
public:
    /// Feeds the watchdog from now on, for as long as the worker is idle or advancing.
    Supervisor(EventLoop& loop, const Pipeline& pipeline);

    /// Start-up is over.
    void ready();
    /// One line for systemctl.
    void show(const std::string& status);
    /// These calls nest. Call reloaded() even if the reload has failed.
    void reloading();
    void reloaded();
    /// systemd kills the process TimeoutStopSec= after this, so it must not come while sinks may take longer.
    void stopping();

private:
    void tick() const;

    const Pipeline& pipeline_;
    std::chrono::microseconds period_;
    bool has_watchdog_ = false;
    bool ready_ = false;
    int reloads_ = 0;
    std::string shown_;
    EventLoop::Watch timer_;
};

} // namespace ungrain

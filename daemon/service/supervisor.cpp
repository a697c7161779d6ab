#include "daemon/service/supervisor.h"

#include <algorithm>
#include <utility>

#include <systemd/sd-daemon.h>

namespace ungrain {

bool is_advancing(const Pipeline::Activity& activity, Clock::time_point now, Clock::duration period)
{
    using Kind = Pipeline::Activity::Kind;
    // A compiler reports no progress. This is far more than a slow board needs with a cold cache.
    constexpr std::chrono::minutes kLongestCompile{15};
    switch (activity.kind) {
    case Kind::Processing: return now - activity.since < period;
    case Kind::Compiling: return now - activity.since < kLongestCompile;
    case Kind::Idle:
    case Kind::Ended: break;
    }
    return true;
}

Supervisor::Supervisor(EventLoop& loop, const Pipeline& pipeline)
    : pipeline_(pipeline), period_(std::chrono::seconds(2))
{
    uint64_t watchdog_us = 0;
    has_watchdog_ = sd_watchdog_enabled(0, &watchdog_us) > 0;
    if (has_watchdog_)
        period_ = std::min(period_, std::chrono::microseconds(watchdog_us / 4));
    timer_ = loop.every(period_, [this] { tick(); });
}

void Supervisor::ready()
{
    if (!std::exchange(ready_, true))
        sd_notify(0, "READY=1");
}

void Supervisor::show(const std::string& status)
{
    if (std::exchange(shown_, status) != status)
        sd_notify(0, ("STATUS=" + status).c_str());
}

void Supervisor::reloading()
{
    const auto now = std::chrono::duration_cast<std::chrono::microseconds>(Clock::now().time_since_epoch());
    if (reloads_++ == 0 && ready_)
        sd_notify(0, ("RELOADING=1\nMONOTONIC_USEC=" + std::to_string(now.count())).c_str());
}

void Supervisor::reloaded()
{
    if (--reloads_ == 0 && ready_)
        sd_notify(0, "READY=1");
}

void Supervisor::stopping()
{
    ready_ = false;
    sd_notify(0, "STOPPING=1");
}

void Supervisor::tick() const
{
    const Pipeline::Activity activity = pipeline_.activity();
    if (!is_advancing(activity, Clock::now(), period_))
        return;
    if (has_watchdog_)
        sd_notify(0, "WATCHDOG=1");
    if (activity.kind == Pipeline::Activity::Kind::Compiling || reloads_ > 0)
        sd_notify(0, "EXTEND_TIMEOUT_USEC=30000000");
}

} // namespace ungrain

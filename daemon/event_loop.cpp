#include "daemon/event_loop.h"

#include <utility>

#include <systemd/sd-event.h>

#include "base/system_error.h"

namespace ungrain {

struct EventLoop::Handler : std::enable_shared_from_this<Handler> {
    Handler(EventLoop& owner, Callback call) : loop(owner), callback(std::move(call)) {}
    Handler(const Handler&) = delete;
    Handler& operator=(const Handler&) = delete;
    ~Handler() { sd_event_source_disable_unref(source); }

    /// Exceptions must not unwind through libsystemd, so they wait for dispatch().
    static int call(void* handler) noexcept
    {
        const Watch self = static_cast<Handler*>(handler)->shared_from_this();
        try {
            self->callback();
        } catch (...) {
            self->loop.thrown_ = std::current_exception();
        }
        return 0;
    }

    EventLoop& loop;
    Callback callback;
    sd_event_source* source = nullptr;
    uint64_t period_us = 0;
};

EventLoop::EventLoop() : event_(nullptr, sd_event_unref)
{
    sd_event* event = nullptr;
    check_status(sd_event_new(&event), "cannot make the event loop");
    event_.reset(event);
    post_watch_ = on_ring(post_bell_, [this] { run_posted(); });
}

EventLoop::Watch EventLoop::on_readable(int fd, Callback callback)
{
    Watch watch = std::make_shared<Handler>(*this, std::move(callback));
    const auto call = [](sd_event_source*, int, uint32_t, void* handler) { return Handler::call(handler); };
    check_status(sd_event_add_io(event_.get(), &watch->source, fd, EPOLLIN, call, watch.get()),
                 "cannot watch a descriptor");
    return watch;
}

void EventLoop::set_interest(const Watch& watch, Interest interest)
{
    const bool wanted = interest != Interest::Nothing;
    if (wanted)
        check_status(
            sd_event_source_set_io_events(watch->source, interest == Interest::Reading ? EPOLLIN : EPOLLOUT),
            "cannot watch a descriptor");
    check_status(sd_event_source_set_enabled(watch->source, wanted ? SD_EVENT_ON : SD_EVENT_OFF),
                 "cannot watch a descriptor");
}

EventLoop::Watch EventLoop::on_ring(const Doorbell& bell, Callback callback)
{
    return on_readable(bell.fd(), [&bell, callback = std::move(callback)] {
        bell.clear();
        callback();
    });
}

EventLoop::Watch EventLoop::on_signal(int signal, Callback callback)
{
    Watch watch = std::make_shared<Handler>(*this, std::move(callback));
    const auto call = [](sd_event_source*, const signalfd_siginfo*, void* handler) {
        return Handler::call(handler);
    };
    check_status(sd_event_add_signal(event_.get(), &watch->source, signal, call, watch.get()),
                 "cannot watch a signal");
    return watch;
}

EventLoop::Watch EventLoop::every(std::chrono::microseconds period, Callback callback)
{
    Watch watch = std::make_shared<Handler>(*this, std::move(callback));
    watch->period_us = period.count();
    const auto call = [](sd_event_source* source, uint64_t, void* handler) {
        sd_event_source_set_time_relative(source, static_cast<Handler*>(handler)->period_us);
        return Handler::call(handler);
    };
    check_status(sd_event_add_time_relative(event_.get(), &watch->source, CLOCK_MONOTONIC, watch->period_us,
                                            watch->period_us / 10, call, watch.get()),
                 "cannot set a timer");
    check_status(sd_event_source_set_enabled(watch->source, SD_EVENT_ON), "cannot set a timer");
    return watch;
}

void EventLoop::post(Callback callback)
{
    const std::lock_guard lock(mutex_);
    posted_.push_back(std::move(callback));
    post_bell_.ring();
}

/// Runs one at a time, so that a callback that throws does not take the others with it.
void EventLoop::run_posted()
{
    std::unique_lock lock(mutex_);
    if (posted_.empty())
        return;
    const Callback callback = std::move(posted_.front());
    posted_.erase(posted_.begin());
    if (!posted_.empty())
        post_bell_.ring();
    lock.unlock();
    callback();
}

void EventLoop::dispatch()
{
    check_status(sd_event_run(event_.get(), UINT64_MAX), "the event loop failed");
    if (thrown_)
        std::rethrow_exception(std::exchange(thrown_, nullptr));
}

} // namespace ungrain

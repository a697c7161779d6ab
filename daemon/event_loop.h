#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "daemon/clock.h"
#include "daemon/doorbell.h"

struct sd_event;

namespace ungrain {

/// The main thread's sd-event loop. Only post() may be called from other threads.
class EventLoop {
    struct Handler;

public:
    using Callback = std::function<void()>;
    /// The callback stays registered while this is held. It may be dropped from within the callback.
    using Watch = std::shared_ptr<Handler>;

    enum class Interest { Nothing, Reading, Writing };

    EventLoop();

    [[nodiscard]] Watch on_readable(int fd, Callback callback);
    /// Changes what a watch from on_readable() waits for. With Nothing, even a hang-up goes unreported, and
    /// the descriptor may be closed or watched anew.
    static void set_interest(const Watch& watch, Interest interest);
    /// The bell must outlive the watch.
    [[nodiscard]] Watch on_ring(const Doorbell& bell, Callback callback);
    /// The signal must be blocked in every thread.
    [[nodiscard]] Watch on_signal(int signal, Callback callback);
    [[nodiscard]] Watch every(std::chrono::microseconds period, Callback callback);

    void post(Callback callback);

    /// Waits for one event and handles it. Passes on what its callback throws.
    void dispatch();

private:
    void run_posted();

    std::unique_ptr<sd_event, sd_event* (*)(sd_event*)> event_;
    std::exception_ptr thrown_;

    std::mutex mutex_;
    std::vector<Callback> posted_;
    Doorbell post_bell_;
    Watch post_watch_;
};

} // namespace ungrain

#pragma once

#include <functional>
#include <memory>
#include <string>

#include "daemon/control/commands.h"
#include "daemon/event_loop.h"

namespace ungrain {

/// The daemon's end of one connection. It handles a request only after the previous reply is sent, and only
/// one per loop iteration, so that no client can pile up memory or monopolise the loop.
class ControlClient : public std::enable_shared_from_this<ControlClient> {
public:
    /// `admit_change` throws if no more changes may wait.
    ControlClient(EventLoop& loop, Commands& commands, UniqueFd fd, std::chrono::milliseconds patience,
                  std::function<void()> admit_change);

    bool closed() const { return !fd_; }
    /// Whether it waits for the daemon to finish a change.
    bool waiting() const { return waiting_; }
    /// When it connected, or last had a reply.
    Clock::time_point active() const { return active_; }

    /// Sends the reason, if that does not block, and closes the connection.
    void dismiss(const std::string& why);

private:
    void step();
    void receive();
    void send();
    bool has_request() const;
    void take_request();
    void serve(std::string_view line);
    Commands::Done begin_change();
    void reply(std::string text);
    void restart_clock();
    void choose_interest();
    void close();

    EventLoop& loop_;
    Commands& commands_;
    std::chrono::milliseconds patience_;
    std::function<void()> admit_change_;

    UniqueFd fd_;
    EventLoop::Watch io_;
    EventLoop::Watch timeout_;
    Clock::time_point active_;

    std::string input_;
    std::string output_;
    bool input_ended_ = false;
    bool waiting_ = false;
    uint64_t requests_ = 0;
};

} // namespace ungrain

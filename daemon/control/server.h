#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/control/commands.h"
#include "daemon/control/listener.h"
#include "daemon/event_loop.h"
#include "daemon/log.h"

namespace ungrain {

class ControlClient;

struct ControlLimits {
    /// Beyond this limit, a new client replaces the one that has been idle longest.
    size_t clients = 32;
    /// Fewer than `clients`, so that there is always room to ask for the status.
    size_t waiting_changes = 16;
    /// For a client to read its last reply and send a complete request.
    std::chrono::milliseconds patience = std::chrono::seconds(30);
};

/// The control socket (docs/control.md). It belongs to the main thread, and never blocks it.
class ControlServer {
public:
    /// An empty path means the default one. If the default socket cannot be created, this warns and serves
    /// nobody. If a configured one cannot, it throws an Error.
    ControlServer(EventLoop& loop, Commands& commands, const std::string& configured_path,
                  ControlLimits limits = {});
    ControlServer(const ControlServer&) = delete;
    ControlServer& operator=(const ControlServer&) = delete;
    ~ControlServer();

    /// Removes the socket and dismisses the clients. A Done that is called later does nothing.
    void close();

private:
    void accept(int listener);
    void make_room();
    void admit_change() const;

    EventLoop& loop_;
    Commands& commands_;
    ControlLimits limits_;
    std::optional<Listener> listener_;
    EventLoop::Watch arrivals_;
    EventLoop::Watch pause_;
    log::Once trouble_;
    std::vector<std::shared_ptr<ControlClient>> clients_;
};

} // namespace ungrain

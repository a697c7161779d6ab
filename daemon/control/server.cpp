#include "daemon/control/server.h"

#include <algorithm>

#include "base/system_error.h"
#include "daemon/control/client.h"
#include "settings/control_socket.h"

namespace ungrain {

ControlServer::ControlServer(EventLoop& loop, Commands& commands, const std::string& configured_path,
                             ControlLimits limits)
    : loop_(loop), commands_(commands), limits_(limits)
{
    const std::string path = configured_path.empty() ? default_socket_paths().front() : configured_path;
    try {
        const int fd = listener_.emplace(path).fd();
        arrivals_ = loop_.on_readable(fd, [this, fd] { accept(fd); });
    } catch (const Error& error) {
        if (!configured_path.empty())
            throw;
        listener_.reset();
        log::warning("running without a control socket: {}", error.what());
    }
}

ControlServer::~ControlServer()
{
    try {
        close();
    } catch (const std::exception& error) {
        log::write(log::Level::Warning, error.what());
    }
}

void ControlServer::close()
{
    pause_.reset();
    arrivals_.reset();
    listener_.reset();
    for (const auto& client : std::exchange(clients_, {}))
        client->dismiss("the daemon is stopping");
}

void ControlServer::accept(int listener)
{
    try {
        UniqueFd fd(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
        if (!fd && (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED))
            return;
        if (!fd)
            throw SystemError("cannot accept a client of the control socket");
        make_room();
        clients_.push_back(std::make_shared<ControlClient>(loop_, commands_, std::move(fd), limits_.patience,
                                                           [this] { admit_change(); }));
        trouble_.reset();
    } catch (const std::exception& error) {
        // Out of descriptors, the socket stays readable, and the loop would spin.
        trouble_.warn(error.what());
        EventLoop::set_interest(arrivals_, EventLoop::Interest::Nothing);
        pause_ = loop_.every(std::chrono::milliseconds(250), [this] {
            EventLoop::set_interest(arrivals_, EventLoop::Interest::Reading);
            pause_.reset();
        });
    }
}

void ControlServer::make_room()
{
    std::erase_if(clients_, [](const auto& client) { return client->closed(); });
    if (clients_.size() < limits_.clients)
        return;
    const auto idlest = std::ranges::min_element(
        clients_, {}, [](const auto& client) { return std::pair(client->waiting(), client->active()); });
    (*idlest)->dismiss("too many clients are connected, and this one was silent for longest");
    clients_.erase(idlest);
}

void ControlServer::admit_change() const
{
    const auto waiting = static_cast<size_t>(std::ranges::count_if(clients_, &ControlClient::waiting));
    if (waiting >= limits_.waiting_changes)
        throw Error(fmt::format("{} changes are waiting already; try again when they are done", waiting));
}

} // namespace ungrain

#include "daemon/control/client.h"

#include <array>

#include <fmt/core.h>
#include <sys/socket.h>

#include "base/error.h"
#include "daemon/control/report.h"
#include "daemon/log.h"
#include "settings/request.h"

namespace ungrain {

using Interest = EventLoop::Interest;

ControlClient::ControlClient(EventLoop& loop, Commands& commands, UniqueFd fd,
                             std::chrono::milliseconds patience, std::function<void()> admit_change)
    : loop_(loop), commands_(commands), patience_(patience), admit_change_(std::move(admit_change)),
      fd_(std::move(fd)), io_(loop.on_readable(fd_.get(), [this] { step(); }))
{
    restart_clock();
}

void ControlClient::step()
{
    // A command may close the server.
    const auto self = shared_from_this();
    try {
        if (output_.empty() && !has_request())
            receive();
        if (output_.empty() && has_request())
            take_request();
        send();
        choose_interest();
    } catch (const std::exception& error) {
        log::warning("dropped a client of the control socket: {}", error.what());
        close();
    }
}

void ControlClient::receive()
{
    std::array<char, 4096> bytes{};
    const ssize_t count = recv(fd_.get(), bytes.data(), bytes.size(), 0);
    if (count > 0)
        input_.append(bytes.data(), static_cast<size_t>(count));
    else if (count == 0)
        input_ended_ = true;
    else if (errno != EAGAIN && errno != EINTR)
        close();
}

void ControlClient::send()
{
    if (closed() || output_.empty())
        return;
    const ssize_t count = ::send(fd_.get(), output_.data(), output_.size(), MSG_NOSIGNAL);
    if (count >= 0)
        output_.erase(0, static_cast<size_t>(count));
    else if (errno != EAGAIN && errno != EINTR)
        close();
}

bool ControlClient::has_request() const
{
    return input_.find('\n') != std::string::npos || input_.size() > kMaxRequestBytes ||
           (input_ended_ && !input_.empty());
}

void ControlClient::take_request()
{
    const std::string line = input_.substr(0, input_.find('\n'));
    input_.erase(0, line.size() + 1);
    if (line.size() > kMaxRequestBytes) {
        // An oversized line may never end, so read no further requests.
        input_.clear();
        input_ended_ = true;
    }
    ++requests_;
    try {
        serve(line);
    } catch (...) {
        reply(outcome_reply(std::current_exception()));
    }
}

void ControlClient::serve(std::string_view line)
{
    ControlRequest request = parse_request(line);
    switch (request.kind) {
    case ControlRequest::Kind::Status: reply(status_reply(commands_.status())); break;
    case ControlRequest::Kind::Set: commands_.set(std::move(request.settings), begin_change()); break;
    case ControlRequest::Kind::Reload: commands_.reload(begin_change()); break;
    case ControlRequest::Kind::Preview: commands_.preview(request.preview, begin_change()); break;
    case ControlRequest::Kind::Tap:
        EventLoop::set_interest(io_, Interest::Nothing);
        commands_.tap(request.tap, fd_);
        close();
        break;
    }
}

Commands::Done ControlClient::begin_change()
{
    admit_change_();
    waiting_ = true;
    timeout_.reset();
    return [weak = weak_from_this(), number = requests_](const std::exception_ptr& error) {
        const auto self = weak.lock();
        if (!self || !self->waiting_ || self->requests_ != number)
            return;
        try {
            self->reply(outcome_reply(error));
            self->choose_interest();
        } catch (const std::exception&) {
            self->close();
        }
    };
}

void ControlClient::reply(std::string text)
{
    if (closed())
        return;
    waiting_ = false;
    output_ = std::move(text);
    restart_clock();
}

void ControlClient::restart_clock()
{
    active_ = Clock::now();
    timeout_ = loop_.every(patience_, [this] {
        dismiss(fmt::format("no complete request came within {:g} seconds",
                            std::chrono::duration<double>(patience_).count()));
    });
}

void ControlClient::choose_interest()
{
    if (closed())
        return;
    if (waiting_)
        EventLoop::set_interest(io_, Interest::Nothing);
    else if (!output_.empty() || has_request())
        EventLoop::set_interest(io_, Interest::Writing);
    else if (input_ended_)
        close();
    else
        EventLoop::set_interest(io_, Interest::Reading);
}

void ControlClient::dismiss(const std::string& why)
{
    if (output_.empty())
        output_ = outcome_reply(std::make_exception_ptr(Error(why)));
    send();
    close();
}

void ControlClient::close()
{
    // A watch outlives its running callback, and must leave the loop before its descriptor is closed.
    if (io_)
        EventLoop::set_interest(std::exchange(io_, nullptr), Interest::Nothing);
    timeout_.reset();
    fd_.reset();
    waiting_ = false;
    input_.clear();
    output_.clear();
}

} // namespace ungrain

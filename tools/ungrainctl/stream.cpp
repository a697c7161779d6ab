#include "tools/ungrainctl/stream.h"

#include <sys/socket.h>

#include <atomic>
#include <cerrno>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "tools/common/print.h"

namespace ungrain::ctl {
namespace {

constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP};

std::atomic<bool> interrupted = false;
std::atomic<int> stream_fd = -1;

/// What has arrived can still be read, and then the stream ends.
void interrupt(int /*signal*/)
{
    const int saved = errno;
    interrupted = true;
    ::shutdown(stream_fd, SHUT_RDWR);
    errno = saved;
}

} // namespace

Interruption::Interruption()
{
    struct sigaction action {};
    action.sa_handler = interrupt;
    action.sa_flags = SA_RESTART;
    for (size_t i = 0; i < kSignals.size(); ++i) {
        ::sigaction(kSignals[i], nullptr, &before_[i]);
        const bool nohup = kSignals[i] == SIGHUP && before_[i].sa_handler == SIG_IGN;
        if (!nohup)
            ::sigaction(kSignals[i], &action, nullptr);
    }
}

Interruption::~Interruption()
{
    for (size_t i = 0; i < kSignals.size(); ++i)
        ::sigaction(kSignals[i], &before_[i], nullptr);
}

bool Interruption::happened()
{
    return interrupted;
}

Stream::Stream(const Target& target, const Json& request, std::chrono::seconds timeout)
    : connection_(target, timeout)
{
    stream_fd = connection_.fd();
    try {
        if (interrupted)
            interrupt(0);
        connection_.request(request);
        const auto line = next();
        if (!line || !std::holds_alternative<recording::Header>(*line))
            throw Error("the daemon sent no header; see its log");
        header_ = std::get<recording::Header>(*line);
        frame_.resize(header_.format.layout.bytes());
    } catch (...) {
        stream_fd = -1;
        if (interrupted)
            throw Error("interrupted before the first frame");
        throw;
    }
}

Stream::~Stream()
{
    stream_fd = -1;
}

std::optional<recording::Line> Stream::next()
{
    const auto text = connection_.read_line();
    if (!text)
        return std::nullopt;
    recording::Line line;
    try {
        line = recording::parse_line(*text);
    } catch (const Error& error) {
        throw Error(fmt::format("cannot understand the daemon's stream: {}", error.what()));
    }
    if (std::holds_alternative<FrameInfo>(line) && !connection_.read(frame_))
        return std::nullopt;
    return line;
}

void warn(std::string_view text)
{
    tool::tell("ungrainctl: warning", text);
}

} // namespace ungrain::ctl

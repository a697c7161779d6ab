#include "tools/common/connection.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/file.h"
#include "base/system_error.h"
#include "settings/control_socket.h"

namespace ungrain::ctl {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxLineBytes = size_t{16} << 20;

std::vector<std::string> paths_of(const Target& target)
{
    if (!target.socket.empty() && !target.instance.empty())
        throw UsageError("give --socket or --instance, not both");
    if (!target.socket.empty())
        return {target.socket};
    if (target.instance.empty())
        return default_socket_paths();
    if (target.instance.find('/') != std::string::npos || target.instance == "." || target.instance == "..")
        throw UsageError("--instance takes the NAME of ungrain@NAME; give a path with --socket");
    return {fmt::format("{}/{}/control", kSystemSocketFolder, target.instance)};
}

std::set<std::string> instances()
{
    std::set<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(kSystemSocketFolder, error), end; !error && entry != end;
         entry.increment(error))
        if (std::error_code ignored; entry->is_directory(ignored))
            names.insert(entry->path().filename());
    return names;
}

std::string explain_absence(const Target& target, const std::vector<std::string>& paths)
{
    std::string text = fmt::format("no daemon listens on {}. ", fmt::join(paths, " or "));
    if (!target.socket.empty())
        return text + "Is ungraind running, and is that its control.socket?";
    text +=
        fmt::format("Is it running? See 'systemctl status ungrain{}{}', or name its socket with --socket.",
                    target.instance.empty() ? "" : "@", target.instance);
    if (const auto names = instances(); !names.empty())
        text += fmt::format("\n  There are these instances, for --instance: {}", fmt::join(names, ", "));
    return text;
}

} // namespace

Connection::Connection(const Target& target, std::chrono::seconds timeout)
    : timeout_(target.timeout_s ? std::chrono::seconds(*target.timeout_s) : timeout)
{
    const std::vector<std::string> paths = paths_of(target);
    for (const std::string& path : paths) {
        const int code = try_connect(path);
        if (code == 0)
            return;
        if (code == EAGAIN)
            time_out();
        if (code == EACCES)
            throw Error(fmt::format("no permission to use {}. Use sudo, or join the daemon's group with "
                                    "'sudo usermod -aG ungrain $USER' and log in again.",
                                    path));
        if (code != ENOENT && code != ECONNREFUSED)
            throw SystemError(fmt::format("cannot connect to {}", path), code);
    }
    throw Error(explain_absence(target, paths));
}

/// Returns an errno, or 0.
int Connection::try_connect(const std::string& path)
{
    const SocketAddress address = as_usage([&] { return SocketAddress(path); });
    path_ = path;
    fd_.reset(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const timeval limit{.tv_sec = static_cast<time_t>(timeout_.count())};
    const bool connected = fd_ && setsockopt(fd(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0 &&
                           setsockopt(fd(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0 &&
                           address.connect(fd()) == 0;
    return connected ? 0 : errno;
}

void Connection::time_out() const
{
    throw Timeout(
        fmt::format("the daemon at {} has not answered in {} s, and may still carry the request out; "
                    "see its log, or allow more with --timeout",
                    path_, timeout_.count()));
}

Json Connection::request(const Json& request)
{
    std::string line;
    try {
        line = request.dump() + '\n';
    } catch (const Json::type_error&) {
        throw UsageError("an argument is not valid UTF-8");
    }
    // After any other failure, the daemon may have said why it hung up.
    if (!write_all(fd(), line) && errno == EAGAIN)
        time_out();
    return read_reply();
}

Json Connection::read_reply()
{
    const auto line = read_line();
    if (!line)
        throw Error("the daemon closed the connection without an answer; see its log");
    Json reply = Json::parse(*line, nullptr, false);
    if (!reply.is_object())
        throw Error(fmt::format("what answers at {} does not speak ungrain's protocol", path_));
    if (reply.value("ok", true))
        return reply;
    const std::string text = reply.value("error", "the daemon gave no reason");
    const std::string kind = reply.value("kind", "");
    if (kind == "usage")
        throw UsageError(text);
    if (kind == "config")
        throw ConfigError(text);
    throw Error(text);
}

/// Returns 0 at the end.
size_t Connection::receive(void* data, size_t size)
{
    for (;;) {
        const ssize_t count = recv(fd(), data, size, 0);
        if (count >= 0)
            return static_cast<size_t>(count);
        if (errno == ECONNRESET)
            return 0;
        if (errno == EAGAIN)
            time_out();
        if (errno != EINTR)
            throw SystemError(fmt::format("cannot read from {}", path_));
    }
}

std::optional<std::string> Connection::read_line()
{
    size_t end = buffer_.find('\n');
    while (end == std::string::npos) {
        const size_t searched = buffer_.size();
        if (searched > kMaxLineBytes)
            throw Error(fmt::format("what answers at {} sends a line that is too long", path_));
        std::array<char, 4096> bytes{};
        const size_t count = receive(bytes.data(), bytes.size());
        if (count == 0)
            return std::nullopt;
        end = buffer_.append(bytes.data(), count).find('\n', searched);
    }
    std::string line = buffer_.substr(0, end);
    buffer_.erase(0, end + 1);
    return line;
}

bool Connection::read(std::span<uint8_t> bytes)
{
    size_t filled = std::min(bytes.size(), buffer_.size());
    std::copy_n(buffer_.begin(), filled, bytes.begin());
    buffer_.erase(0, filled);
    while (filled < bytes.size()) {
        const size_t count = receive(bytes.data() + filled, bytes.size() - filled);
        if (count == 0)
            return false;
        filled += count;
    }
    return true;
}

} // namespace ungrain::ctl

#include "daemon/control/listener.h"

#include <chrono>
#include <filesystem>
#include <thread>

#include <fcntl.h>
#include <sys/file.h>

#include "base/system_error.h"
#include "settings/control_socket.h"

namespace ungrain {
namespace {

constexpr mode_t kSocketMode = 0660;

UniqueFd make_socket()
{
    UniqueFd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!fd)
        throw SystemError("cannot make a socket");
    return fd;
}

/// Between bind() and listen() a socket looks stale, so daemons that start together take turns. Anyone who
/// can read the folder could hold the lock, so wait for it for a second at most.
UniqueFd lock_folder(const std::filesystem::path& folder)
{
    UniqueFd fd(open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    for (int i = 0; i < 100 && flock(fd.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++i)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return fd;
}

void remove_if_stale(const std::string& path, const SocketAddress& address)
{
    struct stat file {};
    if (lstat(path.c_str(), &file) != 0)
        return;
    if (!S_ISSOCK(file.st_mode))
        throw Error(path + " exists and is not a socket; remove it, or set control.socket to another path");
    const UniqueFd probe = make_socket();
    if (address.connect(probe.get()) == 0 || errno == EAGAIN)
        throw Error("another daemon listens on " + path + "; give each its own control.socket");
    if (errno != ECONNREFUSED || unlink(path.c_str()) != 0)
        throw SystemError("cannot replace the socket " + path, errno, "remove it, or set control.socket");
}

} // namespace

Listener::Listener(std::string path) : path_(std::move(path)), fd_(make_socket())
{
    const SocketAddress address(path_);
    const auto failure = [this](int code) {
        return SystemError("cannot make the control socket " + path_, code,
                           "set control.socket to a path in a folder that this user may write to");
    };
    const auto folder = std::filesystem::path(path_).parent_path();
    if (!folder.empty() && mkdir(folder.c_str(), 0755) != 0 && errno != EEXIST)
        throw failure(errno);

    const UniqueFd turn = lock_folder(folder);
    remove_if_stale(path_, address);
    // The file gets the descriptor's mode less the umask, so it is never more open than kSocketMode.
    if (fchmod(fd(), kSocketMode) != 0 || address.bind(fd()) != 0 || lstat(path_.c_str(), &file_) != 0)
        throw failure(errno);
    if (chmod(path_.c_str(), kSocketMode) != 0 || listen(fd(), SOMAXCONN) != 0) {
        const int code = errno;
        remove();
        throw failure(code);
    }
}

void Listener::remove() const
{
    // The name may have passed to another daemon.
    struct stat file {};
    if (lstat(path_.c_str(), &file) == 0 && file.st_dev == file_.st_dev && file.st_ino == file_.st_ino)
        unlink(path_.c_str());
}

} // namespace ungrain

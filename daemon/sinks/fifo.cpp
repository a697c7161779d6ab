#include "daemon/sinks/fifo.h"

#include <cstdio>
#include <filesystem>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system_error.h"

namespace ungrain {
namespace {

/// 0 unless `path` is a FIFO.
ino_t inode_of(const std::string& path)
{
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode) ? status.st_ino : 0;
}

bool signals(const UniqueFd& fd, short event)
{
    pollfd entry{fd.get(), event};
    return poll(&entry, 1, 0) > 0 && (entry.revents & event) != 0;
}

bool has_reader(const UniqueFd& pipe)
{
    return pipe && !signals(pipe, POLLERR);
}

} // namespace

UniqueFd Fifo::accept()
{
    const std::lock_guard lock(mutex_);
    UniqueFd pipe = std::move(next_);
    if (!has_reader(pipe))
        pipe = connect(path_);
    if (pipe) {
        make_spare();
        swap();
        return pipe;
    }
    if (hidden_.empty())
        return {};
    // A reader may have opened this one just before a swap, or through a bind mount.
    pipe = connect(hidden_);
    if (!pipe && inode_of(visible_) == (dismissed_ != 0 ? dismissed_ : spare_))
        swap();
    return pipe;
}

bool Fifo::has_next()
{
    const std::lock_guard lock(mutex_);
    try {
        if (!has_reader(next_))
            next_ = hidden_.empty() ? UniqueFd() : connect(path_);
    } catch (const Error&) {
        next_.reset(); // The present reader goes on, and accept() reports it afterwards.
    }
    return static_cast<bool>(next_);
}

void Fifo::dismiss(const UniqueFd& pipe)
{
    departures_.reset(inotify_init1(IN_CLOEXEC));
    inotify_add_watch(departures_.get(), fmt::format("/proc/self/fd/{}", pipe.get()).c_str(),
                      IN_CLOSE_NOWRITE);
    struct stat status {};
    dismissed_ = has_reader(pipe) && fstat(pipe.get(), &status) == 0 ? status.st_ino : 0;
}

void Fifo::retire()
{
    const std::lock_guard lock(mutex_);
    retired_ = true;
    if (hidden_.empty())
        return;
    if (inode_of(visible_) == spare_)
        swap();
    // This ends the wait of a reader that nobody could reach later.
    const UniqueFd knock(open(hidden_.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
    unlink(hidden_.c_str());
    hidden_.clear();
}

/// Empty if that FIFO has no reader, or only the dismissed one.
UniqueFd Fifo::connect(const std::string& path)
{
    // A new reader may follow the old one at once, so a moment without any cannot be counted on.
    if (dismissed_ != 0 && signals(departures_, POLLIN))
        dismissed_ = 0;
    if (dismissed_ == 0)
        departures_.reset();
    UniqueFd pipe(open(path.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (!pipe && errno != ENXIO && path == path_)
        throw SystemError("cannot open " + path, errno,
                          "correct the sink's path, or that file's permissions");
    const ino_t inode = inode_of(path);
    if (inode == dismissed_ && inode != 0) {
        dismissed_ = pipe ? inode : 0;
        return {};
    }
    struct stat status {};
    if (pipe && fstat(pipe.get(), &status) == 0 && !S_ISFIFO(status.st_mode))
        throw Error(fmt::format("{} is no longer a FIFO; make it again with mkfifo", path));
    widen_pipe(pipe.get());
    return pipe;
}

void Fifo::make_spare()
{
    if (retired_ || inode_of(hidden_) != 0)
        return;
    std::error_code error;
    const std::filesystem::path real = std::filesystem::canonical(path_, error);
    visible_ = real;
    hidden_ = real.parent_path() / fmt::format(".{}.spare", real.filename().native());

    if (inode_of(hidden_) != 0) // A daemon that was killed has left it.
        unlink(hidden_.c_str());
    struct stat status {};
    if (error || stat(visible_.c_str(), &status) != 0 || mkfifo(hidden_.c_str(), 0600) != 0) {
        hidden_.clear();
        return;
    }
    // The spare must not be readable by anyone who cannot read the FIFO.
    const UniqueFd spare(open(hidden_.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
    const bool same_group = fchown(spare.get(), status.st_uid, status.st_gid) == 0 ||
                            fchown(spare.get(), geteuid(), status.st_gid) == 0;
    fchmod(spare.get(), (status.st_mode & (same_group ? 0777 : 0707)) | S_IWUSR);
    spare_ = inode_of(hidden_);
    pin_.reset(open(hidden_.c_str(), O_PATH | O_CLOEXEC));
}

/// If that cannot be done, it gives the spare up.
void Fifo::swap()
{
    if (hidden_.empty() || (inode_of(visible_) != 0 && renameat2(AT_FDCWD, visible_.c_str(), AT_FDCWD,
                                                                 hidden_.c_str(), RENAME_EXCHANGE) == 0))
        return;
    unlink(hidden_.c_str());
    hidden_.clear();
}

} // namespace ungrain

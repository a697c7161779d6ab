#pragma once

#include <poll.h>
#include <sys/eventfd.h>

#include "base/system_error.h"
#include "base/unique_fd.h"

namespace ungrain {

/// Wakes a thread that polls, from any other and without allocating. Rings that come close together merge.
class Doorbell {
public:
    Doorbell() : fd_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))
    {
        if (!fd_)
            throw SystemError("cannot make an eventfd");
    }

    void ring() const noexcept { eventfd_write(fd(), 1); }
    /// Readable from a ring until the next clear().
    int fd() const { return fd_.get(); }
    void clear() const noexcept
    {
        eventfd_t rings = 0;
        eventfd_read(fd(), &rings);
    }
    /// Waits for a ring, which it clears, or for `other`, whose events it returns. -1 sets no time limit.
    short wait(int timeout_ms = -1, pollfd other = {-1, 0, 0}) const noexcept
    {
        pollfd watched[] = {other, {fd(), POLLIN, 0}};
        poll(watched, 2, timeout_ms);
        clear();
        return watched[0].revents;
    }

private:
    UniqueFd fd_;
};

} // namespace ungrain

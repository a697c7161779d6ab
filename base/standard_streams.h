#pragma once

#include <fcntl.h>
#include <unistd.h>

namespace ungrain {

/// Call this first in main(). A standard stream that the caller closed would pass its number to the next
/// descriptor, which would then be read as a clip or get the log. This leaves one there that fails when used.
inline void reserve_standard_streams()
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd)
        if (::fcntl(fd, F_GETFD) < 0)
            ::open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

} // namespace ungrain

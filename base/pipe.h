#pragma once

#include <fcntl.h>

namespace ungrain {

/// Lets a pipe hold 1 MiB, since at the usual 64 KiB its two ends take turns 50 times a 1080p frame.
/// Other descriptors, and pipes beyond the user's quota, stay as they are.
inline void widen_pipe(int fd)
{
    ::fcntl(fd, F_SETPIPE_SZ, 1 << 20);
}

} // namespace ungrain

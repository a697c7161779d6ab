#pragma once

#include <cstdlib>
#include <iostream>

#include <libcamera/logging.h>
#include <unistd.h>

namespace ungrain {

/// Keeps libcamera's log off standard error while it lives. A log that goes to a file is left alone.
class MutedLog {
public:
    MutedLog()
    {
        if (on_stderr_)
            libcamera::logSetTarget(libcamera::LoggingTargetNone);
    }
    MutedLog(const MutedLog&) = delete;
    MutedLog& operator=(const MutedLog&) = delete;
    ~MutedLog()
    {
        if (on_stderr_)
            libcamera::logSetStream(&std::cerr,
                                    isatty(STDERR_FILENO) && !std::getenv("LIBCAMERA_LOG_NO_COLOR"));
    }

private:
    const bool on_stderr_ = !std::getenv("LIBCAMERA_LOG_FILE");
};

} // namespace ungrain

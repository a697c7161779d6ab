#pragma once

#include <cstdlib>
#include <iostream>
#include <memory>

#include <libcamera/camera_manager.h>
#include <libcamera/logging.h>
#include <libcamera/version.h>
#include <unistd.h>

#include "base/system_error.h"

#define LIBCAMERA_AT_LEAST(major, minor)                                                                     \
    (LIBCAMERA_VERSION_MAJOR * 100 + LIBCAMERA_VERSION_MINOR >= (major)*100 + (minor))

namespace ungrain {

namespace lc = libcamera;

inline std::unique_ptr<lc::CameraManager> start_manager()
{
    auto manager = std::make_unique<lc::CameraManager>();
    check_status(manager->start(), "libcamera cannot list the cameras through /sys and udev");
    // Its notes on every configuration would fill the log during retries. The category exists only now.
    if (!std::getenv("LIBCAMERA_LOG_LEVELS"))
        lc::logSetLevel("Camera", "WARN");
    return manager;
}

/// Keeps libcamera's log off standard error while it lives. A log that goes to a file is left alone.
class MutedLog {
public:
    MutedLog()
    {
        if (on_stderr_)
            lc::logSetTarget(lc::LoggingTargetNone);
    }
    MutedLog(const MutedLog&) = delete;
    MutedLog& operator=(const MutedLog&) = delete;
    ~MutedLog()
    {
        if (on_stderr_)
            lc::logSetStream(&std::cerr, isatty(STDERR_FILENO) && !std::getenv("LIBCAMERA_LOG_NO_COLOR"));
    }

private:
    const bool on_stderr_ = !std::getenv("LIBCAMERA_LOG_FILE");
};

} // namespace ungrain

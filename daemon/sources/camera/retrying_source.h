#pragma once

#include <functional>
#include <memory>

#include "daemon/sources/camera/session.h"

namespace ungrain {

class EventLoop;
struct CameraConfig;

struct RetryTimes {
    using Time = std::chrono::milliseconds;

    Time first_retry{500};
    Time longest_search{4000}; ///< Between looks for a camera, which cost little.
    Time longest_retry{30000}; ///< Between runs of a camera that keeps failing.
    Time healthy{10000};       ///< A run of this length ends the back-off.
    Time stall{3000};          ///< The silence that is a stall, on top of a few frames' time.
    Time tick{500};
    Time longest_close{10000}; ///< After this, a session that is still winding down is destroyed.
};

/// Finds and configures a camera, or throws an Error that says why there is none.
using OpenSession = std::function<std::unique_ptr<CaptureSession>(CaptureSession::Listener&)>;

/// A live source that waits for its camera, and opens it again whenever it fails or stalls.
std::unique_ptr<Source> make_retrying_source(EventLoop& loop, const CameraConfig& config, OpenSession open,
                                             const RetryTimes& times = {});

} // namespace ungrain

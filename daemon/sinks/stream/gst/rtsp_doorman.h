#pragma once

#include <atomic>
#include <list>

#include <gst/rtsp-server/rtsp-server.h>

#include "daemon/clock.h"
#include "daemon/sinks/stream/gst/elements.h"

namespace ungrain::gst {

/// Bounds a server's connections, and what each can make it store. GStreamer bounds only a request's body.
/// The server's own thread uses it.
class Doorman {
public:
    static constexpr size_t kMostViewers = 16;
    static constexpr uint64_t kLongestRequest = 64 << 10;
    static constexpr std::chrono::milliseconds kPatrolEvery{100};

    void admit(GstRTSPClient* client);
    /// Hangs up on those who send too much, or ask for nothing.
    void patrol();
    void hang_up_on_all();

private:
    /// What the client's own thread notes.
    struct Notes {
        std::atomic<bool> answered = false;
        std::atomic<bool> watches = false;
        std::atomic<bool> closed = false;
    };

    struct Guest {
        Ref<GSocket> socket;
        std::shared_ptr<Notes> notes;
        Clock::time_point came, answered;
        uint64_t bytes_when_answered = 0;
    };

    std::list<Guest> guests_; ///< Oldest first.
};

} // namespace ungrain::gst

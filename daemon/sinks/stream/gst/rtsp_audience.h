#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <optional>

#include "daemon/sinks/stream/gst/elements.h"

namespace ungrain::gst {

/// Hands one encoder's frames to the clients of a stream. Each has a pipeline of its own, so one that stalls
/// fills only its own queue. Any thread may call these.
class Audience {
public:
    /// `source` is the appsrc of a client's pipeline.
    void join(GstElement* source);
    void leave(GstElement* source);
    /// Ends every client's stream.
    void dismiss();

    /// `time` is on the monotonic clock.
    void send(GstBuffer* frame, GstCaps* caps, GstClockTime time);

    size_t size() const { return size_; }
    bool wants_keyframe() { return wants_keyframe_.exchange(false); }

private:
    struct Viewer {
        enum class State { Behind, Waiting, Following };

        Ref<GstElement> source;
        State state = State::Waiting; ///< For a key frame.
        std::optional<GstClockTime> origin;
    };

    bool takes(Viewer& viewer, bool is_keyframe);

    std::mutex mutex_;
    std::list<Viewer> viewers_;
    std::atomic<size_t> size_ = 0;
    std::atomic<bool> wants_keyframe_ = false;
};

} // namespace ungrain::gst

#include "daemon/sinks/stream/gst/rtsp_audience.h"

#include <gst/app/gstappsrc.h>

namespace ungrain::gst {

void Audience::join(GstElement* source)
{
    const std::lock_guard lock(mutex_);
    viewers_.push_back({hold(source)});
    size_ = viewers_.size();
    wants_keyframe_ = true;
}

void Audience::leave(GstElement* source)
{
    const std::lock_guard lock(mutex_);
    viewers_.remove_if([&](const Viewer& viewer) { return viewer.source.get() == source; });
    size_ = viewers_.size();
}

void Audience::dismiss()
{
    const std::lock_guard lock(mutex_);
    for (const Viewer& viewer : viewers_)
        gst_app_src_end_of_stream(GST_APP_SRC(viewer.source.get()));
}

/// A client that falls behind gets nothing until it has caught up, and then starts at a key frame.
bool Audience::takes(Viewer& viewer, bool is_keyframe)
{
    using State = Viewer::State;
    constexpr guint64 kMostQueued = 60; // Frames.
    const guint64 queued = gst_app_src_get_current_level_buffers(GST_APP_SRC(viewer.source.get()));
    if (queued >= kMostQueued)
        viewer.state = State::Behind;
    if (viewer.state == State::Behind && queued == 0) {
        viewer.state = State::Waiting;
        wants_keyframe_ = true;
    }
    if (viewer.state == State::Waiting && is_keyframe)
        viewer.state = State::Following;
    return viewer.state == State::Following;
}

void Audience::send(GstBuffer* frame, GstCaps* caps, GstClockTime time)
{
    const std::lock_guard lock(mutex_);
    const bool is_keyframe = !GST_BUFFER_FLAG_IS_SET(frame, GST_BUFFER_FLAG_DELTA_UNIT);
    for (Viewer& viewer : viewers_) {
        if (!takes(viewer, is_keyframe))
            continue;
        // The pipeline's clock is the monotonic one too. Frames are late by it, so they leave at once.
        const GstClockTime base = gst_element_get_base_time(viewer.source.get());
        if (!viewer.origin)
            viewer.origin = base != 0 ? std::min(base, time) : time;
        GstBuffer* copy = gst_buffer_copy(frame); // It shares the bytes.
        GST_BUFFER_PTS(copy) = GST_BUFFER_DTS(copy) = time - std::min(*viewer.origin, time);
        gst_app_src_set_caps(GST_APP_SRC(viewer.source.get()), caps);
        gst_app_src_push_buffer(GST_APP_SRC(viewer.source.get()), copy);
    }
}

} // namespace ungrain::gst

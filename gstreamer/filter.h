#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include <gst/base/gstbasetransform.h>
#include <ungrain/ungrain.h>

#include "gstreamer/caps.h"

namespace ungrain::element {

struct Properties {
    std::string config = "default";
    std::string set; ///< Settings, separated by semicolons.
    std::string device, schedule;
    double gain = 0;
};

/// The element's work, apart from GObject's boilerplate. Unless a method says otherwise, it runs on the
/// streaming thread or while there is none.
class Filter {
public:
    explicit Filter(GstBaseTransform* element) : element_(element) {}

    bool start();
    void stop();
    bool set_caps(GstCaps* input, GstCaps* output);
    /// Applies the properties that have changed. Call it before each frame's caps are settled.
    GstFlowReturn follow_properties();
    /// Sends a frame, and gives the one that is then ready, if any.
    GstFlowReturn process(GstBuffer* input, GstBuffer** output);
    /// Pushes all frames that the chain holds downstream.
    GstFlowReturn drain();
    void flush();

    // Any thread may call these.
    std::optional<Size> resize(Size input);
    GstClockTime latency() const { return latency_; }
    /// The caller owns it.
    GstStructure* stats();

    std::mutex wanted_mutex;
    Properties wanted; ///< As the application has set them.

private:
    struct Releaser {
        void operator()(UngrainContext* context) const { ungrain_close(context); }
        void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
    };
    using Context = std::unique_ptr<UngrainContext, Releaser>;
    using Buffer = std::unique_ptr<GstBuffer, Releaser>;

    /// Calls a function of the library on the context, under the lock.
    int call(auto function, auto... arguments);
    Properties wanted_now();
    static int open(const Properties& properties, Context& context);
    void restore(std::string Properties::*property, const char* name);
    GstFlowReturn receive(GstBuffer** output);
    uint64_t sequence_at(GstClockTime time);
    void update_latency();
    GstFlowReturn fail(int code);

    GstBaseTransform* const element_;
    std::mutex mutex_; ///< Guards the context against queries. It is never held while pushing.
    Context context_;
    Properties seen_;    ///< As last read.
    Properties applied_; ///< What the context has.
    GstVideoInfo in_{}, out_{};
    std::deque<Buffer>
        held_; ///< For each frame in the chain, an empty buffer with its times, flags and metas.
    uint64_t sequence_ = 0;
    GstClockTime last_time_ = GST_CLOCK_TIME_NONE;
    std::atomic<GstClockTime> latency_ = 0;
};

} // namespace ungrain::element

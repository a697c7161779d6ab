#pragma once

#include <cstdint>
#include <stop_token>
#include <string>

#include "daemon/pipeline/format.h"
#include "daemon/pipeline/lease.h"
#include "daemon/pipeline/recent_times.h"
#include "isp/opencl/route.h"

namespace ungrain {

/// One of a sink's buffers, while the worker fills it.
class OutputBuffer {
public:
    virtual ~OutputBuffer() = default;

    /// Where the picture is to be written. Null if the buffer converts or scales it in
    /// enqueue_finish().
    virtual const Frame* frame() const = 0;
    /// False for memory that is slow to read, as a display's is.
    virtual bool readable() const = 0;
    /// Queues what remains to be done once `picture` is complete, and frame() holds it too.
    virtual void enqueue_finish(const Frame& picture) = 0;

    Clock::time_point captured; ///< The input's. The worker sets it before Sink::submit().
};

/// Every frame that the chain has made is in one of these counts, or still on its way.
struct SinkStatus {
    std::string name;
    uint64_t delivered = 0;
    uint64_t too_slow = 0;    ///< Dropped because the sink was behind.
    uint64_t unavailable = 0; ///< Dropped for want of a display, a reader or disk space.
    bool failed = false;      ///< It has logged why, and will take no more frames.
    std::string trouble;      ///< Why it takes no frames, if it does not.
    Hop hop;
    std::optional<Percentiles> latency; ///< From capture to the screen, or to the end of the write.
    uint64_t repeated = 0;     ///< Copies that were written to keep real time, beside the delivered frames.
    bool in_error = false;     ///< The trouble is an error, and it keeps trying.
    bool holds_source = false; ///< A source that can wait is held until this sink has its first reader.
    uint64_t thinned = 0;      ///< Left out on purpose, for the sink's `fps`.
    std::string encoder;       ///< GStreamer's name for it, once it has been chosen.
    std::optional<size_t> clients; ///< Of a server.
};

/// A consumer of frames, which owns its buffers. The main thread makes and destroys it.
class Sink {
public:
    virtual ~Sink() = default;

    // The main thread calls these.

    /// Allocates for a format. It comes before the first frame, and again whenever the source restarts.
    virtual void start(const Format& format) = 0;
    /// Begins to deliver what has been submitted, and discards whatever comes later.
    virtual void stop() = 0;
    /// Whether, after stop(), everything has been delivered.
    virtual bool stopped() const = 0;
    virtual SinkStatus status() const = 0;

    // The worker calls these.

    /// Compiles the sink's kernels, if it has any.
    virtual void warm_up() {}
    /// Waits until acquire() would not fail for slowness. A sink that is always live need not.
    virtual void wait_for_room(const std::stop_token&) {}
    /// Whether the worker, which still holds a buffer, can have a second one now without a wait or a drop.
    /// It submits them in order.
    virtual bool can_lend_another() const { return false; }
    /// Sees every frame before acquire(). If it does not want one, it counts that as thinned.
    virtual bool wants(const FrameInfo&) { return true; }
    /// Never blocks. If there is no buffer, the sink counts the frame as dropped.
    virtual Lease<OutputBuffer> acquire() = 0;
    /// Takes back a buffer from acquire(), now that the device has finished with it.
    virtual void submit(Lease<OutputBuffer> buffer) = 0;
};

} // namespace ungrain

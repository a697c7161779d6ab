#pragma once

#include "daemon/sinks/threaded.h"

namespace ungrain {

/// The base of sinks that block. It counts every frame. A subclass calls allocate() in start(), and its run()
/// calls count() for each frame that next() gives.
class ThreadedSink : public Threaded<Sink, Lease<HostBuffer>> {
public:
    void stop() override;
    SinkStatus status() const override;
    bool can_lend_another() const final;
    Lease<OutputBuffer> acquire() final;
    void submit(Lease<OutputBuffer> buffer) final;

protected:
    enum class Fate { Delivered, Surplus, Unavailable };

    /// Replaces the pool with one of `spare` more buffers than the queue needs. Frames in the queue keep
    /// their own format.
    void allocate(Device& device, const ClipFormat& format, size_t spare = 0);

    // The mutex is held for these.
    /// Sees each frame just before it is queued.
    virtual void on_submit(const OutputBuffer&) {}
    void count(const HostBuffer& frame, Fate fate);

    SinkStatus status_; ///< Under the mutex.

private:
    RecentTimes latencies_;
};

} // namespace ungrain

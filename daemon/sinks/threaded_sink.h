#pragma once

#include "daemon/sinks/thinner.h"
#include "daemon/sinks/threaded.h"
#include "settings/config.h"

namespace ungrain {

/// The base of sinks that block. It scales and thins the frames to its shape, and counts every one. A
/// subclass calls allocate() in prepare(), and its run() calls count() for each frame that next() gives.
class ThreadedSink : public Threaded<Sink, Lease<HostBuffer>> {
public:
    void start(const Format& format) final;
    void stop() override;
    SinkStatus status() const override;
    void warm_up() final;
    bool can_lend_another() const final;
    bool wants(const FrameInfo& info) final;
    Lease<OutputBuffer> acquire() final;
    void submit(Lease<OutputBuffer> buffer) final;

protected:
    enum class Fate { Delivered, Surplus, Unavailable };

    ThreadedSink(Device& device, const SinkShape& shape) : device_(device), shape_(shape) {}

    /// As start(), with the size and the rate of the frames that next() will give.
    virtual void prepare(const Format& format) = 0;
    /// Replaces the pool with one of `spare` more buffers than the queue needs. Frames in the queue keep
    /// their own format.
    void allocate(const ClipFormat& format, size_t spare = 0);

    // The mutex is held for these.
    /// Whether a frame would only be dropped, so that it need not be made.
    virtual bool is_deserted() const { return status_.failed; }
    /// Sees each frame just before it is queued.
    virtual void on_submit(const OutputBuffer&) {}
    void count(Clock::time_point captured, Fate fate);

    SinkStatus status_; ///< Under the mutex.

private:
    Device& device_;
    const SinkShape shape_;

    // Under the mutex.
    std::shared_ptr<Resampler> scaler_;
    std::optional<Thinner> thinner_;
    RecentTimes latencies_;
};

} // namespace ungrain

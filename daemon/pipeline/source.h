#pragma once

#include <exception>
#include <string>
#include <vector>

#include "daemon/clock.h"
#include "daemon/pipeline/format.h"
#include "daemon/pipeline/lease.h"
#include "isp/opencl/route.h"

namespace ungrain {

/// One of a source's buffers, with a picture in it.
class InputBuffer {
public:
    virtual ~InputBuffer() = default;
    /// Queues what the device needs before it reads the picture. The worker calls this at most once a lease.
    virtual const Frame& enqueue_upload() = 0;

    Clock::time_point captured; ///< The source sets it.
};

struct CameraControl;

struct SourceStatus {
    std::string name;
    Hop hop;
    uint64_t restarts = 0;
    uint64_t damaged = 0; ///< Frames that were skipped. With the next good one they count as missed too.
};

/// Where a source sends its frames and its news, from any thread.
class SourceListener {
public:
    virtual ~SourceListener() = default;

    /// The source can deliver this format, and waits for Source::start(). It says so again after a restart.
    virtual void on_format(const Format& format) = 0;
    /// There is nothing to deliver for now, and the source keeps trying.
    virtual void on_waiting(const std::string& why) = 0;
    /// `missed` frames were lost since the previous one. Blocks only if the source is not live.
    virtual void on_frame(Lease<InputBuffer> frame, uint64_t missed) = 0;
    /// No more frames will come. `error` is null at the end of a clip.
    virtual void on_end(std::exception_ptr error) = 0;
};

/// A maker of frames. The main thread owns it, and none of its functions waits for a frame.
class Source {
public:
    virtual ~Source() = default;

    /// A live source cannot wait, so a slow chain loses frames. Any other loses none.
    virtual bool live() const = 0;

    virtual SourceStatus status() const = 0;
    /// Replaces the configured controls, also for later restarts. Or throws a ConfigError, and changes
    /// nothing.
    virtual void set_controls(const std::vector<CameraControl>& /*controls*/) {}

    /// Begins to look for frames. The listener must outlive this.
    virtual void open(SourceListener& listener) = 0;
    /// The chain and the sinks are ready for the format that was announced last.
    virtual void start() = 0;
    virtual void stop() = 0;
    /// Whether, after stop(), destroying this would not block.
    virtual bool stopped() const = 0;
};

} // namespace ungrain

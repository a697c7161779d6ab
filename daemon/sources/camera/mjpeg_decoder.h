#pragma once

#include <deque>
#include <thread>

#include "daemon/event_loop.h"
#include "daemon/pipeline/pool.h"
#include "daemon/sources/camera/session.h"
#include "daemon/sources/host_frame.h"
#include "isp/opencl/dma_buf.h"
#include "media/jpeg/decoder.h"

namespace ungrain {

/// Decodes an MJPEG camera's frames on a thread of its own. One is in work and the newest waits. The main
/// thread owns it, and is the one that calls the listener. Its leases may outlast it.
class MjpegDecoder {
public:
    /// A frame in one of the camera's buffers.
    struct Shot {
        size_t buffer = 0;
        size_t offset = 0;
        size_t end = 0;
        FrameInfo info;
        Clock::time_point captured;
        uint64_t missed = 0; ///< Frames lost since the previous shot.
    };

    MjpegDecoder(Device& device, EventLoop& loop, const Format& format, CaptureSession::Listener& listener);

    /// Maps the camera's next buffer. The descriptor is only borrowed.
    void add(int fd);
    Hop hop() const;

    /// Copies the compressed bytes, so the camera can have its buffer back at once.
    void submit(const Shot& shot);

private:
    struct Compressed {
        explicit Compressed(int dma_buf);

        UniqueFd fd;
        Mapping mapping;
    };

    void run(const std::stop_token& stop);
    void report();

    CaptureSession::Listener& listener_;
    std::deque<Compressed> buffers_;
    JpegDecoder decoder_;
    const std::shared_ptr<Pool<HostFrame>> pool_;

    std::mutex mutex_;
    std::condition_variable_any submitted_;
    std::optional<Shot> waiting_;
    std::string waiting_bytes_, working_bytes_; ///< They swap, and each can hold any buffer.
    Lease<HostFrame> decoded_;
    uint64_t lost_ = 0; ///< For any reason, since the listener last had a frame.
    uint64_t damaged_ = 0;
    std::string damage_;

    Doorbell bell_;
    EventLoop::Watch watch_;
    std::jthread thread_;
};

} // namespace ungrain

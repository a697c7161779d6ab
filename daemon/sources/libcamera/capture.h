#pragma once

#include <mutex>

#include <libcamera/camera.h>
#include <libcamera/framebuffer.h>
#include <libcamera/framebuffer_allocator.h>

#include "daemon/sources/camera/buffers.h"
#include "daemon/sources/camera/mjpeg_decoder.h"
#include "daemon/sources/camera/session.h"
#include "daemon/sources/libcamera/format.h"
#include "settings/config.h"

namespace ungrain {

/// One run of a libcamera camera.
class LibcameraCapture final : public CaptureSession {
public:
    /// `heap_failed` passes from each run to the next, and says that buffers from a dma-heap brought no
    /// frame.
    LibcameraCapture(Device& device, EventLoop& loop, std::shared_ptr<libcamera::Camera> camera,
                     const LibcameraConfig& config, bool& heap_failed, Listener& listener);
    LibcameraCapture(const LibcameraCapture&) = delete;
    LibcameraCapture& operator=(const LibcameraCapture&) = delete;
    ~LibcameraCapture() override;

    const Facts& facts() const override { return facts_; }
    void set_controls(std::span<const CameraControl> controls) override;
    void start() override;
    Clock::duration frame_time() const override;
    bool wind_down() override;

private:
    void require(int status, std::string_view action) const;
    void allocate(Device& device);
    void allocate_own();
    void move_to_heap();
    void queue(libcamera::Request& request);
    void deliver(libcamera::Request& request);
    void handle_news();

    // These two run on libcamera's thread.
    void on_completed(libcamera::Request* request);
    void on_disconnected();

    Listener& listener_;
    bool& heap_failed_;
    const std::optional<double> fps_;
    const std::shared_ptr<libcamera::Camera> camera_;

    std::unique_ptr<libcamera::CameraConfiguration> configuration_;
    std::optional<Ratio> webcam_rate_;
    libcamera::ControlList controls_;
    libcamera::ControlList sent_; ///< What controls_ was at the last request.
    bool controls_changed_ = false;
    std::chrono::microseconds asked_time_{}, reported_time_{};
    Facts facts_;
    libcamera::FrameBufferAllocator allocator_;
    std::vector<std::unique_ptr<libcamera::FrameBuffer>> heap_buffers_; ///< If any, the allocator has none.
    std::string memory_note_;
    std::vector<std::unique_ptr<libcamera::Request>> requests_;
    std::shared_ptr<CameraBuffers> buffers_; ///< Either these, or else the decoder.
    std::optional<MjpegDecoder> decoder_;
    bool streaming_ = false;
    GapCounter gaps_;

    std::mutex mutex_;
    std::vector<libcamera::Request*> completed_;
    bool disconnected_ = false;
    Doorbell bell_;
    EventLoop::Watch completed_watch_, returned_watch_;

    /// Last, so that the camera has let go of the requests before they are destroyed.
    std::unique_ptr<libcamera::Camera, void (*)(libcamera::Camera*)> claim_;
};

} // namespace ungrain

#pragma once

#include <libcamera/camera.h>
#include <libcamera/framebuffer_allocator.h>

#include "daemon/sources/camera/buffers.h"
#include "isp/config/config.h"

namespace ungrain {

/// One run of a camera, from acquiring it to releasing it. The main thread owns it.
class Capture {
public:
    /// Acquires and configures the camera. Throws a ConfigError if a retry could not help.
    /// `on_failure` runs on the main thread, and should destroy this.
    Capture(Device& device, EventLoop& loop, std::shared_ptr<libcamera::Camera> camera,
            const SourceConfig& config, SourceListener& listener,
            std::function<void(const std::string&)> on_failure);
    Capture(const Capture&) = delete;
    Capture& operator=(const Capture&) = delete;
    ~Capture();

    const Format& format() const { return format_; }
    bool has_delivered() const { return next_sequence_.has_value(); }
    void start();

private:
    void configure(const SourceConfig& config);
    void allocate(Device& device);
    void queue(libcamera::Request& request);
    void deliver(libcamera::Request& request);
    void handle_news();

    // These two run on libcamera's thread.
    void on_completed(libcamera::Request* request);
    void on_disconnected();

    SourceListener& listener_;
    const std::function<void(const std::string&)> on_failure_;
    const std::shared_ptr<libcamera::Camera> camera_;

    std::unique_ptr<libcamera::CameraConfiguration> configuration_;
    libcamera::ControlList controls_;
    Format format_;
    libcamera::FrameBufferAllocator allocator_;
    std::vector<std::unique_ptr<libcamera::Request>> requests_;
    std::shared_ptr<CameraBuffers> buffers_;
    bool streaming_ = false;
    std::optional<uint32_t> next_sequence_;

    std::mutex mutex_;
    std::vector<libcamera::Request*> completed_;
    bool disconnected_ = false;
    Doorbell bell_;
    EventLoop::Watch completed_watch_, returned_watch_;

    /// Last, so that the camera has let go of the requests before they are destroyed.
    std::unique_ptr<libcamera::Camera, void (*)(libcamera::Camera*)> claim_;
};

/// The camera's model, or its id if it has none.
std::string camera_model(const libcamera::Camera& camera);

} // namespace ungrain

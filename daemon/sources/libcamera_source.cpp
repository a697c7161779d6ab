#include <cstdlib>
#include <optional>
#include <utility>

#include "daemon/sources/camera/retrying_source.h"
#include "daemon/sources/libcamera/capture.h"
#include "daemon/sources/libcamera/library.h"
#include "daemon/sources/sources.h"

namespace ungrain {
namespace {

std::shared_ptr<lc::Camera> find_camera(const lc::CameraManager& manager, const LibcameraConfig& config)
{
    const auto cameras = manager.cameras();
    std::vector<CameraName> names;
    for (const auto& camera : cameras)
        names.push_back({camera->id(), camera_model(*camera)});
    const auto mjpeg = [&](size_t i) { return offers_mjpeg(*cameras[i]); };
    const auto color = [&](size_t i) { return shows_color(*cameras[i]); };
    return cameras[config.mjpeg ? choose_camera(names, config.camera, mjpeg, color)
                                : choose_camera(names, config.camera, color, mjpeg)];
}

/// Opens one session after another. Each must be gone before the next.
class Opener {
public:
    std::unique_ptr<CaptureSession> open(Device& device, EventLoop& loop, const LibcameraConfig& config,
                                         CaptureSession::Listener& listener)
    {
        if (std::exchange(tried_, true))
            renew_manager();
        return std::make_unique<LibcameraCapture>(device, loop, find_camera(*manager_, config), config,
                                                  heap_failed_, listener);
    }

private:
    /// A manager reads each media graph once, so it never sees a sensor that binds to its ISP later.
    void renew_manager()
    {
        std::optional<MutedLog> muted; // It would repeat its notes on every device.
        if (!std::getenv("LIBCAMERA_LOG_LEVELS"))
            muted.emplace();
        manager_.reset(); // libcamera allows only one.
        manager_ = start_manager();
    }

    std::unique_ptr<lc::CameraManager> manager_ = start_manager();
    bool tried_ = false;
    bool heap_failed_ = false;
};

} // namespace

std::unique_ptr<Source> make_libcamera_source(Device& device, EventLoop& loop, const LibcameraConfig& config)
{
    const auto opener = std::make_shared<Opener>();
    return make_retrying_source(loop, config, [&device, &loop, config, opener](auto& listener) {
        return opener->open(device, loop, config, listener);
    });
}

} // namespace ungrain

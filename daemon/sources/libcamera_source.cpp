#include "daemon/sources/libcamera_source.h"

#include <cstdlib>
#include <optional>
#include <utility>

#include <libcamera/camera_manager.h>
#include <libcamera/logging.h>

#include "base/system_error.h"
#include "daemon/sources/camera/retrying_source.h"
#include "daemon/sources/libcamera/capture.h"
#include "daemon/sources/libcamera/choose_camera.h"
#include "daemon/sources/libcamera/muted_log.h"
#include "daemon/sources/libcamera/sensor.h"

namespace ungrain {
namespace {

namespace lc = libcamera;

std::unique_ptr<lc::CameraManager> start_manager()
{
    auto manager = std::make_unique<lc::CameraManager>();
    check_status(manager->start(), "libcamera cannot list the cameras through /sys and udev");
    // Its notes on every configuration would fill the log during retries. The category exists only now.
    if (!std::getenv("LIBCAMERA_LOG_LEVELS"))
        lc::logSetLevel("Camera", "WARN");
    return manager;
}

std::shared_ptr<lc::Camera> find_camera(const lc::CameraManager& manager, const std::string& selector)
{
    const auto cameras = manager.cameras();
    std::vector<CameraName> names;
    for (const auto& camera : cameras)
        names.push_back({camera->id(), camera_model(*camera)});
    return cameras[choose_camera(names, selector, [&](size_t i) { return shows_color(*cameras[i]); })];
}

/// Opens one session after another. Each must be gone before the next.
class Opener {
public:
    std::unique_ptr<CaptureSession> open(Device& device, EventLoop& loop, const LibcameraConfig& config,
                                         CaptureSession::Listener& listener)
    {
        if (std::exchange(tried_, true))
            renew_manager();
        return std::make_unique<LibcameraCapture>(device, loop, find_camera(*manager_, config.camera), config,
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

std::vector<CameraInfo> list_cameras()
{
    const auto manager = start_manager();
    std::vector<CameraInfo> result;
    for (const auto& camera : manager->cameras()) {
        result.push_back({camera->id(), camera_model(*camera), list_formats(*camera)});
        for (const SensorMode& mode : list_sensor_modes(*camera))
            result.back().modes.push_back(mode_name(mode));
    }
    return result;
}

} // namespace ungrain

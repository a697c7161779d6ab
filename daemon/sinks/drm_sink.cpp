#include "daemon/sinks/drm_sink.h"

#include "daemon/sinks/drm/screen.h"

namespace ungrain {
namespace {

class ScreenFinder final : public DisplayFinder {
public:
    ScreenFinder(Device& device, DrmSinkConfig config) : device_(device), config_(std::move(config)) {}

    /// Whether a display needs the converter is known only once it is there, which may be in mid-stream.
    void warm_up() override
    {
        if (!converter_)
            converter_.emplace(device_).warm_up();
    }

    std::unique_ptr<Display> open(const Format& format) override
    {
        const bool probe = hotplug_.happened() || !probed_;
        probed_ = true;
        auto screen = std::make_unique<drm::Screen>(
            device_, *converter_, hotplug_, drm::find_output(config_, probe), format, config_.rotation);
        probed_ = false; // The screen takes the events from now on, those of other cards too.
        return screen;
    }

private:
    Device& device_;
    const DrmSinkConfig config_;
    std::optional<XrgbConverter> converter_; ///< The worker's.
    drm::Hotplug hotplug_;
    bool probed_ = false;
};

} // namespace

std::unique_ptr<Sink> make_drm_sink(Device& device, EventLoop& loop, const DrmSinkConfig& config)
{
    return make_display_sink(loop, std::make_unique<ScreenFinder>(device, config));
}

} // namespace ungrain

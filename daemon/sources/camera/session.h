#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "daemon/pipeline/source.h"
#include "daemon/sources/camera/negotiation.h"

namespace ungrain {

/// One run of a camera, from acquiring and configuring it to releasing it, without any policy. The main
/// thread owns it. Its leases may outlast it. A ConfigError means that a retry could not help.
class CaptureSession {
public:
    /// Called on the main thread, from the event loop.
    class Listener {
    public:
        virtual ~Listener() = default;
        virtual void on_frame(Lease<InputBuffer> frame, uint64_t missed) = 0;
        /// Some frames were skipped. They are also among those that the next frame reports as missed.
        virtual void on_damage(uint64_t frames, std::string_view why) = 0;
        /// May destroy the session. The same failure must have the same text, which keeps the log short.
        virtual void on_failure(const std::string& why) = 0;
    };

    struct Facts {
        std::string name;
        Format format;
        Hop hop;
        size_t buffers = 0;
        bool sets_rate = false; ///< Whether source.fps has reached the camera.
        size_t stride = 0;      ///< Of the first plane.
        std::optional<SensorCrop> crop;
    };

    virtual ~CaptureSession() = default;

    virtual const Facts& facts() const = 0;
    /// Replaces the controls, before or after start(). Or throws a ConfigError, and changes nothing.
    virtual void set_controls(std::span<const CameraControl> controls) = 0;
    virtual void start() = 0;
    /// The longest that a frame should take, by the controls and the last frame's metadata. Zero if unknown.
    virtual Clock::duration frame_time() const = 0;
    /// Tells whether the session can be destroyed now. If not, it calls its listener no more, and is asked
    /// again.
    virtual bool wind_down() { return true; }
};

/// Counts the frames that a driver's sequence numbers skip.
class GapCounter {
public:
    /// A sequence that runs backwards, as some drivers' do, counts as no gap.
    uint64_t before(uint32_t sequence)
    {
        const auto gap = static_cast<int32_t>(sequence - next_.value_or(sequence));
        next_ = sequence + 1;
        return std::max(gap, 0);
    }

private:
    std::optional<uint32_t> next_;
};

/// When a frame was captured. Drivers stamp it with the monotonic clock, another one, or nothing at all.
inline Clock::time_point capture_time(std::chrono::nanoseconds stamp, Clock::duration frame_time,
                                      Clock::time_point now)
{
    const Clock::time_point stamped(stamp);
    const bool plausible = stamped <= now && stamped >= now - 2 * frame_time - std::chrono::seconds(2);
    return plausible ? stamped : now;
}

} // namespace ungrain

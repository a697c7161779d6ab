#pragma once

#include "daemon/pipeline/pool.h"
#include "daemon/pipeline/sink.h"
#include "daemon/sinks/drm/framebuffer.h"
#include "daemon/sinks/drm/output.h"
#include "isp/display/xrgb_converter.h"

namespace ungrain::drm {

/// A framebuffer that the kernels write: as NV12 directly, or as XRGB8888 through a converter.
class ScreenBuffer final : public OutputBuffer {
public:
    struct Recipe {
        std::shared_ptr<const Card> card;
        Size size;
        ColorSpace color;
        XrgbConverter* converter; ///< Null for NV12.
        int rotation;
    };

    ScreenBuffer(const Recipe& recipe, Importer& importer);

    const Framebuffer& framebuffer() const { return framebuffer_; }

    const Frame* frame() const override { return converter_ ? nullptr : &frame_; }
    /// On the copying route the kernels see the device's own memory, not the display's.
    bool readable() const override { return pixels_.route() == Route::Copy; }
    void enqueue_finish(const Frame& picture) override;

private:
    Framebuffer framebuffer_;
    SharedBuffer pixels_;
    Frame frame_;
    XrgbConverter* converter_;
    int rotation_;
};

/// A display that has been set up for frames of one format, in the cheapest way that it accepts.
/// The main thread owns it; any thread may use its pool.
class Screen {
public:
    /// Sets the mode and shows black. The converter must outlive every lease.
    Screen(Device& device, XrgbConverter& converter, Output output, const Format& format, int rotation);

    const Output& output() const { return output_; }
    const std::shared_ptr<Pool<ScreenBuffer>>& pool() const { return pool_; }
    /// The mode, the plane's format and the route, for the log.
    const std::string& description() const { return description_; }

    /// One flip is in flight at a time.
    bool flipping() const { return static_cast<bool>(pending_); }
    void flip(Lease<ScreenBuffer> buffer);
    /// Call when the card is readable. True if a flip has completed, which frees the buffer before it.
    bool handle_event();

private:
    std::string try_nv12(const Format& format);
    bool try_plane(const Plane& plane, const Framebuffer& buffer, ColorSpace color);
    void build_modeset(const Plane& plane, const Framebuffer& buffer, ColorSpace color);
    void place(const Plane& plane, const Framebuffer& buffer);

    Output output_;
    Handle mode_blob_;
    Request request_;
    const Plane* plane_ = nullptr;
    /// Black for the primary plane, where the picture is on an overlay and the CRTC needs both.
    std::optional<Framebuffer> backdrop_;
    std::shared_ptr<Pool<ScreenBuffer>> pool_;
    Lease<ScreenBuffer> shown_;
    Lease<ScreenBuffer> pending_;
    std::string description_;
};

} // namespace ungrain::drm

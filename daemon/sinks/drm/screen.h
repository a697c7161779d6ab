#pragma once

#include "daemon/pipeline/pool.h"
#include "daemon/sinks/display_sink.h"
#include "daemon/sinks/drm/framebuffer.h"
#include "daemon/sinks/drm/hotplug.h"
#include "daemon/sinks/drm/output.h"
#include "daemon/sinks/drm/xrgb_converter.h"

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

/// A KMS display, set up in the cheapest way that it accepts.
class Screen final : public Display {
public:
    /// The converter must outlive every lease.
    Screen(Device& device, XrgbConverter& converter, const Hotplug& hotplug, Output output,
           const Format& format, int rotation);
    Screen(const Screen&) = delete;
    Screen& operator=(const Screen&) = delete;
    ~Screen() override;

    const Facts& facts() const override { return facts_; }
    Lease<OutputBuffer> light_up() override;
    Lease<OutputBuffer> take() override { return pool_->take().as<OutputBuffer>(); }
    void flip(const OutputBuffer& buffer) override;
    int fd() const override { return output_.card->fd(); }
    bool read_flip() override { return output_.card->read_flip(); }
    void check() override;

private:
    std::string try_nv12(const Format& format);
    bool try_plane(const Plane& plane, const Framebuffer& buffer);
    void build_modeset(const Plane& plane, const Framebuffer& buffer);
    void place(const Plane& plane, const Framebuffer& buffer);

    const Hotplug& hotplug_;
    ColorSpace color_;
    Output output_;
    Handle mode_blob_;
    Request request_;
    const Plane* plane_ = nullptr;
    /// Black for the primary plane, where the picture is on an overlay and the CRTC needs both.
    std::optional<Framebuffer> backdrop_;
    std::shared_ptr<Pool<ScreenBuffer>> pool_;
    Facts facts_;
};

} // namespace ungrain::drm

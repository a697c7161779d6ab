#pragma once

#include "daemon/sinks/drm/card.h"
#include "isp/opencl/mapping.h"

namespace ungrain::drm {

/// A mapped dumb buffer that a plane can show, as NV12 or XRGB8888. It keeps its card open.
class Framebuffer {
public:
    Framebuffer(std::shared_ptr<const Card> card, Size size, uint32_t format);

    uint32_t id() const { return framebuffer_.id(); }
    Size size() const { return size_; }
    size_t pitch() const { return dumb_.pitch; }
    /// Usually write-combined, and so very slow to read.
    std::span<uint8_t> memory() const { return mapping_.memory(); }
    /// The same memory as a dma-buf, or none if the driver exports none.
    UniqueFd export_dma_buf() const;
    /// For NV12.
    Layout layout() const { return {PixelFormat::Nv12, size_, pitch(), pitch(), pitch() * size_.height}; }

private:
    std::shared_ptr<const Card> card_;
    Size size_;
    drm_mode_create_dumb dumb_;
    Handle handle_;
    Mapping mapping_;
    Handle framebuffer_;
};

} // namespace ungrain::drm

#pragma once

#include "daemon/pipeline/source.h"
#include "isp/opencl/buffer.h"

namespace ungrain {

/// A source's buffer in the daemon's own memory, which the CPU fills.
struct HostFrame final : InputBuffer {
    HostFrame(Device& device, const ClipFormat& format)
        : pixels(device, format.layout.bytes()), frame(format.frame(pixels.buffer()))
    {
    }

    const Frame& enqueue_upload() override
    {
        pixels.to_device();
        return frame;
    }

    SharedBuffer pixels;
    Frame frame;
};

} // namespace ungrain

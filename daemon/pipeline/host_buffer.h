#pragma once

#include "daemon/pipeline/sink.h"
#include "isp/opencl/buffer.h"
#include "isp/opencl/device.h"
#include "isp/resampler.h"

namespace ungrain {

/// A frame in the daemon's own memory, laid out as a file or a client wants it, so that it needs no
/// repacking.
class HostBuffer final : public OutputBuffer {
public:
    HostBuffer(Device& device, const ClipFormat& clip)
        : format(clip), pixels(device, clip.layout.bytes()), frame_(clip.frame(pixels.buffer()))
    {
    }

    const Frame* frame() const override { return scaler ? nullptr : &frame_; }
    bool readable() const override { return true; }
    void enqueue_finish(const Frame& picture) override
    {
        if (scaler)
            scaler->enqueue(pixels.buffer().device().queue(), picture, frame_);
        pixels.to_host();
    }
    std::span<const uint8_t> bytes() const { return pixels.memory().first(format.layout.bytes()); }

    const ClipFormat format;
    SharedBuffer pixels;
    std::shared_ptr<Resampler> scaler; ///< Set while the picture has another size.

private:
    Frame frame_;
};

} // namespace ungrain

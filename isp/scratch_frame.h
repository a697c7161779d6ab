#pragma once

#include "isp/frame.h"
#include "isp/opencl/buffer.h"
#include "isp/opencl/queue.h"

namespace ungrain {

/// A frame that only the device sees.
class ScratchFrame {
public:
    ScratchFrame(Queue& queue, Size size) : layout_(aligned(size)), buffer_(queue.device(), layout_.bytes())
    {
        buffer_.clear(queue);
    }

    /// With the colour space and metadata of another.
    Frame frame(const Frame& like = {})
    {
        Frame result = layout_.frame(buffer_, like.color);
        result.info = like.info;
        result.siting = like.siting;
        return result;
    }

private:
    static Layout aligned(Size size)
    {
        constexpr int kCacheLine = 64;
        const size_t stride = round_up(size.width, kCacheLine);
        return {PixelFormat::I420, size, stride, static_cast<size_t>(round_up(size.half().width, kCacheLine)),
                stride * size.height};
    }

    Layout layout_;
    Buffer buffer_;
};

} // namespace ungrain

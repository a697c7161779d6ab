#pragma once

#include <cstdint>
#include <vector>

#include "isp/frame.h"
#include "isp/frame_copier.h"
#include "isp/opencl/buffer.h"

namespace ungrain::autotune {

/// The most frames that a take has.
inline constexpr size_t kTakeFrames = 16;

/// A frame as packed I420.
using Pixels = std::vector<uint8_t>;

/// A run of frames with their clean references.
struct Take {
    struct Pair {
        Pixels noisy;
        Pixels clean;
        FrameInfo info;
    };

    Size size;
    ColorSpace color;
    std::vector<Pair> frames;

    Layout layout() const { return Layout::packed(PixelFormat::I420, size); }
};

/// Brings frames of any format and size into a take. Along a side of over 512 samples it joins three crops of
/// 160, since scaling would change the noise.
class Cropper {
public:
    Cropper(Device& device, Size size);

    Size size() const { return {static_cast<int>(columns_.size()), static_cast<int>(rows_.size())}; }
    /// The last frame, uncropped, as 4:2:0 on the device.
    Frame whole() const { return layout_.frame(whole_.buffer()); }

    Pixels crop(const Frame& frame);

private:
    Device& device_;
    Layout layout_;
    SharedBuffer whole_;
    FrameCopier copier_;
    std::vector<int> columns_; ///< Where each comes from.
    std::vector<int> rows_;
};

} // namespace ungrain::autotune

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace ungrain {

class Buffer;

inline constexpr int kMinSide = 2;
inline constexpr int kMaxSide = 16384;

constexpr int divide_up(int value, int divisor)
{
    return (value + divisor - 1) / divisor;
}

constexpr int round_up(int value, int multiple)
{
    return divide_up(value, multiple) * multiple;
}

struct Size {
    int width = 0;
    int height = 0;

    /// The size of this picture's 4:2:0 chroma planes.
    constexpr Size half() const { return {divide_up(width, 2), divide_up(height, 2)}; }
    constexpr size_t area() const { return static_cast<size_t>(width) * static_cast<size_t>(height); }
    bool operator==(const Size&) const = default;
};

enum class Matrix { Bt601, Bt709 };
enum class Range { Limited, Full };

struct ColorSpace {
    Matrix matrix = Matrix::Bt601;
    Range range = Range::Limited;

    /// The shares of red and blue in luma.
    double kr() const { return matrix == Matrix::Bt601 ? 0.299 : 0.2126; }
    double kb() const { return matrix == Matrix::Bt601 ? 0.114 : 0.0722; }
    bool operator==(const ColorSpace&) const = default;
};

/// What the source knows of one frame.
struct FrameInfo {
    uint64_t sequence = 0;
    int64_t timestamp_ns = 0;
    std::optional<double> gain; ///< Analogue gain.
    std::optional<double> exposure_us;
};

/// One component. The sample (x, y) is the byte at offset + y * stride + x * step.
struct Plane {
    Buffer* buffer = nullptr;
    size_t offset = 0;
    size_t stride = 0;
    int step = 1; ///< 2 for interleaved chroma.

    bool operator==(const Plane&) const = default;
};

/// An 8-bit 4:2:0 picture on the device. It owns nothing, and its planes may lie anywhere.
struct Frame {
    Size size;
    ColorSpace color;
    Plane y, u, v;
    FrameInfo info;
};

/// Which of a frame's planes some work concerns.
struct Planes {
    bool luma = false;
    bool chroma = false;
};

enum class PixelFormat { Nv12, I420 };

/// Where the planes of a frame lie within one block of memory.
struct Layout {
    PixelFormat format = PixelFormat::Nv12;
    Size size;
    size_t luma_stride = 0;
    size_t chroma_stride = 0;
    size_t chroma_offset = 0;

    /// Planes and rows follow each other without padding.
    static Layout packed(PixelFormat format, Size size);

    size_t bytes() const;
    /// The frame that this layout describes in `buffer`.
    Frame frame(Buffer& buffer, ColorSpace color = {}) const;
    bool operator==(const Layout&) const = default;
};

} // namespace ungrain

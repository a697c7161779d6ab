#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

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

/// Reads "1920x1080". Empty unless both sides are from kMinSide to kMaxSide.
std::optional<Size> parse_size(std::string_view text);

struct Rectangle {
    int x = 0;
    int y = 0;
    Size size;

    bool operator==(const Rectangle&) const = default;
};

/// Where chroma samples lie among the luma samples.
enum class Siting { Center, Left, TopLeft };

enum class Matrix { Bt601, Bt709 };
enum class Range { Limited, Full };

struct ColorSpace {
    Matrix matrix = Matrix::Bt601;
    Range range = Range::Limited;

    /// The weights of red and blue in luma.
    constexpr double kr() const { return matrix == Matrix::Bt601 ? 0.299 : 0.2126; }
    constexpr double kb() const { return matrix == Matrix::Bt601 ? 0.114 : 0.0722; }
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

/// Stages see only 4:2:0. A chain converts the others first.
enum class Sampling { Yuv420, Yuv422, Mono, Rgb };

/// Of Y, U or V, counted from 0.
Size component_size(Sampling sampling, Size size, size_t component);

/// An 8-bit picture on the device. It owns nothing, and its planes may lie anywhere.
struct Frame {
    Size size;
    ColorSpace color; ///< For RGB, what it is to be converted to.
    Plane y, u, v;    ///< Or R, G and B.
    FrameInfo info;
    Sampling sampling = Sampling::Yuv420;
    Siting siting = Siting::Center; ///< Once it is 4:2:0.
};

/// Which of a frame's planes some work concerns.
struct Planes {
    bool luma = false;
    bool chroma = false;
};

/// All formats can be read, but only the first two can be written. RGB is named by the order of its bytes.
/// The numbers are those of ungrain.h, as are those of Siting, Matrix and Range.
enum class PixelFormat {
    Nv12,
    I420,
    Nv21,
    Yv12,
    Nv16,
    I422,
    Yuyv,
    Yvyu,
    Uyvy,
    Grey,
    Rgb24,
    Bgr24,
    Rgbx,
    Bgrx
};

/// A frame from where each of the format's planes starts in memory, and its stride.
Frame make_frame(PixelFormat format, Size size, ColorSpace color, const std::array<Plane, 3>& planes);

/// One plane of a Layout.
struct Extent {
    size_t offset = 0;
    size_t stride = 0;
    size_t row_bytes = 0;
    int rows = 0;
};

/// Where the planes of a frame lie within one block of memory.
struct Layout {
    PixelFormat format = PixelFormat::Nv12;
    Size size;
    size_t luma_stride = 0; ///< Of the first plane, whatever that holds.
    size_t chroma_stride = 0;
    size_t chroma_offset = 0;
    size_t chroma_rows = 0; ///< The rows in each chroma plane, if that is more than the picture has.

    /// Planes and rows follow each other without padding.
    static Layout packed(PixelFormat format, Size size);
    /// As V4L2 lays frames out: separate chroma planes have half the stride. If chroma starts an integer
    /// number of rows after the end of luma, the chroma planes are assumed to be padded to the same height.
    static Layout padded(PixelFormat format, Size size, size_t stride, size_t chroma_offset = 0);

    int plane_count() const;
    Extent extent(int plane) const;
    size_t bytes() const;
    /// The frame that this layout describes in `buffer`.
    Frame frame(Buffer& buffer, ColorSpace color = {}) const;
    bool operator==(const Layout&) const = default;
};

} // namespace ungrain

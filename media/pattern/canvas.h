#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "isp/frame.h"

namespace ungrain::pattern {

/// Gamma-encoded red, green and blue from 0 to 1, and opacity.
struct Color {
    float r = 0, g = 0, b = 0, a = 1;

    constexpr Color shaded(float light) const { return {r * light, g * light, b * light, a}; }
    constexpr Color faded(float opacity) const { return {r, g, b, a * opacity}; }
};

constexpr Color rgb(uint32_t hex)
{
    const auto part = [hex](int shift) { return static_cast<float>(hex >> shift & 255) / 255; };
    return {part(16), part(8), part(0)};
}

constexpr float saturate(float value)
{
    return std::min(std::max(value, 0.0F), 1.0F);
}

constexpr Color mix(Color from, Color to, float share)
{
    const float t = saturate(share);
    const auto blend = [t](float a, float b) { return a + (b - a) * t; };
    return {blend(from.r, to.r), blend(from.g, to.g), blend(from.b, to.b), blend(from.a, to.a)};
}

/// In the scene's units, with y downwards.
struct Box {
    float left, top, right, bottom;

    constexpr Box inset(float by) const { return {left + by, top + by, right - by, bottom - by}; }
};

/// A band of rows to paint on, with smooth edges. A picture is painted once for each band, which keeps
/// the floating-point pixels few.
class Canvas {
public:
    /// Has `scale` pixels to a unit, and its first pixel's corner at (left, top).
    Canvas(Size size, float scale, float left, float top);

    const Box& view() const { return view_; }
    /// Premultiplied by its opacity.
    const Color& at(int x, int y) const { return pixels_[y * size_.width + x]; }

    /// The fraction of a pixel that lies in a shape, given how far inside the edge its centre is.
    float cover(float depth) const { return saturate(depth * scale_ + 0.5F); }
    /// The fraction of a pixel on lines of `width` that lie at every multiple of `period`.
    float lines(float position, float period, float width) const;

    /// Lays shade(x, y) over all that is in `box`.
    template <class Shader>
    void paint(const Box& box, Shader shade)
    {
        const Box in = to_pixels(box);
        for (int row = static_cast<int>(in.top); static_cast<float>(row) < in.bottom; ++row) {
            const auto y = static_cast<float>(row);
            const float height = std::min(y + 1, in.bottom) - std::max(y, in.top);
            for (int column = static_cast<int>(in.left); static_cast<float>(column) < in.right; ++column) {
                const auto x = static_cast<float>(column);
                const float width = std::min(x + 1, in.right) - std::max(x, in.left);
                Color color = shade(view_.left + (x + 0.5F) / scale_, view_.top + (y + 0.5F) / scale_);
                const float opacity = std::exchange(color.a, 1) * width * height;
                Color& pixel = pixels_[row * size_.width + column];
                pixel = mix(pixel, color, opacity);
            }
        }
    }

    void fill(const Box& box, Color color);
    void disc(float x, float y, float radius, Color color);
    void glow(float x, float y, float radius, Color color);
    void line(float x0, float y0, float x1, float y1, float width, Color color);
    /// Capitals and spaces, centred on (x, y).
    void text(std::string_view words, float x, float y, float height, Color color);

private:
    Box to_pixels(const Box& box) const;

    Size size_;
    float scale_;
    Box view_;
    std::vector<Color> pixels_;
};

/// One component of a painted picture.
struct Bitmap {
    Size size;
    std::vector<uint8_t> values;  ///< Code values, premultiplied by the opacity.
    std::vector<uint8_t> opacity; ///< Empty for an opaque picture.

    size_t index(int x, int y) const { return static_cast<size_t>(y) * size.width + x; }
};

/// Y, U and V, as BT.601 in limited range.
using Layer = std::array<Bitmap, 3>;

/// The code values of Y, U and V for a premultiplied colour.
std::array<float, 3> to_yuv(Color color);

/// Runs `painter` over a picture of `size`, placed as a Canvas is.
Layer paint_layer(Size size, float scale, float left, float top, bool opaque,
                  const std::function<void(Canvas&)>& painter);

} // namespace ungrain::pattern

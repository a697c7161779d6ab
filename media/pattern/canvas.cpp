#include "media/pattern/canvas.h"

#include "isp/coefficients.h"
#include "media/pattern/random.h"

namespace ungrain::pattern {

namespace {

/// The strokes of A to Z. A pair of digits is a point on a grid 4 wide and 6 high; a space lifts the pen.
// clang-format off
constexpr std::string_view kLetters[] = {
    "062046 1434", "06003041423303 3344453606", "4130100105163645", "00063645413000", "40000646 0333",
    "400006 0333", "41301001051636454323", "0006 4046 0343", "1030 2026 1636", "4045361605", "0006 400346",
    "000646", "0600234046", "06004640", "100105163645413010", "06003041423303", "100105163645413010 2446",
    "06003041423303 2346", "413010010213334445361605", "0040 2026", "000516364540", "002640", "0016233640",
    "0046 4006", "002340 2326", "00400646",
};
// clang-format on

constexpr int kBandRows = 16;

uint8_t to_byte(float value)
{
    return static_cast<uint8_t>(std::clamp(value + 0.5F, 0.0F, 255.0F));
}

float length(float x, float y)
{
    return std::sqrt(x * x + y * y);
}

/// Stores the canvas, which has even sides, as the rows of `layer` from `first_row` on.
void store_band(const Canvas& canvas, int first_row, Layer& layer)
{
    const auto store = [&](int plane, int x, int y, Color color) {
        Bitmap& bitmap = layer[plane];
        if (x >= bitmap.size.width || y >= bitmap.size.height)
            return;
        bitmap.values[bitmap.index(x, y)] = to_byte(to_yuv(color)[plane]);
        if (!bitmap.opacity.empty())
            bitmap.opacity[bitmap.index(x, y)] = to_byte(255 * color.a);
    };
    for (int y = 0; y < kBandRows; y += 2) {
        for (int x = 0; x < layer[0].size.width; x += 2) {
            for (int i = 0; i < 4; ++i)
                store(0, x + i % 2, first_row + y + i / 2, canvas.at(x + i % 2, y + i / 2));
            const Color mean = mix(mix(canvas.at(x, y), canvas.at(x + 1, y), 0.5F),
                                   mix(canvas.at(x, y + 1), canvas.at(x + 1, y + 1), 0.5F), 0.5F);
            store(1, x / 2, (first_row + y) / 2, mean);
            store(2, x / 2, (first_row + y) / 2, mean);
        }
    }
}

} // namespace

Canvas::Canvas(Size size, float scale, float left, float top)
    : size_(size), scale_(scale), view_{left, top, left + static_cast<float>(size.width) / scale,
                                        top + static_cast<float>(size.height) / scale},
      pixels_(size.area(), Color{0, 0, 0, 0})
{
}

Box Canvas::to_pixels(const Box& box) const
{
    const auto place = [this](float offset, int side) {
        return std::clamp(offset * scale_, 0.0F, static_cast<float>(side));
    };
    return {place(box.left - view_.left, size_.width), place(box.top - view_.top, size_.height),
            place(box.right - view_.left, size_.width), place(box.bottom - view_.top, size_.height)};
}

float Canvas::lines(float position, float period, float width) const
{
    // The lines' exact mean over the pixel, so that small pictures show no moire.
    const auto integral = [&](float to) {
        const float periods = (to + width / 2) / period;
        return static_cast<float>(cell(periods)) * width + std::min(fraction(periods) * period, width);
    };
    return (integral(position + 0.5F / scale_) - integral(position - 0.5F / scale_)) * scale_;
}

void Canvas::fill(const Box& box, Color color)
{
    paint(box, [color](float, float) { return color; });
}

void Canvas::disc(float x, float y, float radius, Color color)
{
    line(x, y, x, y, 2 * radius, color);
}

void Canvas::glow(float x, float y, float radius, Color color)
{
    paint(Box{x, y, x, y}.inset(-radius), [&](float px, float py) {
        const float near = saturate(1 - length(px - x, py - y) / radius);
        return color.faded(near * near * near);
    });
}

void Canvas::line(float x0, float y0, float x1, float y1, float width, Color color)
{
    const float dx = x1 - x0;
    const float dy = y1 - y0;
    const float squared = std::max(dx * dx + dy * dy, 1e-6F);
    const Box ends{std::min(x0, x1), std::min(y0, y1), std::max(x0, x1), std::max(y0, y1)};
    paint(ends.inset(-width / 2 - 1 / scale_), [&](float x, float y) {
        const float along = saturate(((x - x0) * dx + (y - y0) * dy) / squared);
        const float distance = length(x - x0 - along * dx, y - y0 - along * dy);
        return color.faded(cover(width / 2 - distance) - cover(-width / 2 - distance));
    });
}

void Canvas::text(std::string_view words, float x, float y, float height, Color color)
{
    const float unit = height / 6;
    const float narrow = 0.85F * unit;
    float left = x - narrow * (3 * static_cast<float>(words.size()) - 1);
    for (const char letter : words) {
        const std::string_view strokes = letter == ' ' ? "" : kLetters[letter - 'A'];
        const auto px = [&](size_t i) { return left + narrow * static_cast<float>(strokes[i] - '0'); };
        const auto py = [&](size_t i) { return y + unit * static_cast<float>(strokes[i + 1] - '3'); };
        for (size_t i = 0; i + 3 < strokes.size(); i += 2) {
            if (strokes[i + 2] == ' ')
                ++i;
            else
                line(px(i), py(i), px(i + 2), py(i + 2), 0.85F * unit, color);
        }
        left += 6 * narrow;
    }
}

std::array<float, 3> to_yuv(Color color)
{
    constexpr Coefficients<float> kBt601(ColorSpace{});
    // Worked out in floats, its last bit would differ, and with it the picture.
    constexpr auto kGreen = static_cast<float>(Coefficients<double>(ColorSpace{}).kg);
    const float luma = kBt601.kr * color.r + kGreen * color.g + kBt601.kb * color.b;
    return {kBt601.black * color.a + kBt601.luma_range * luma,
            128 * color.a + kBt601.chroma_range / kBt601.u_to_blue * (color.b - luma),
            128 * color.a + kBt601.chroma_range / kBt601.v_to_red * (color.r - luma)};
}

Layer paint_layer(Size size, float scale, float left, float top, bool opaque,
                  const std::function<void(Canvas&)>& painter)
{
    Layer layer{Bitmap{size}, Bitmap{size.half()}, Bitmap{size.half()}};
    for (Bitmap& bitmap : layer) {
        bitmap.values.resize(bitmap.size.area());
        bitmap.opacity.resize(opaque ? 0 : bitmap.size.area());
    }
    for (int row = 0; row < size.height; row += kBandRows) {
        Canvas canvas({round_up(size.width, 2), kBandRows}, scale, left,
                      top + static_cast<float>(row) / scale);
        painter(canvas);
        store_band(canvas, row, layer);
    }
    return layer;
}

} // namespace ungrain::pattern

#include "media/pattern/pattern.h"

#include <stdexcept>

#include "media/pattern/grain.h"
#include "media/pattern/random.h"
#include "media/pattern/scene.h"

namespace ungrain {

using namespace pattern;

namespace {

/// Clear pixels around a sprite, so that its edges can be interpolated in chroma too.
constexpr int kMargin = 4;
/// Radians a frame.
constexpr double kSwayRate = 0.045;

/// A mover's picture, and where its first pixel lies in one frame.
struct Sprite {
    const Layer* layer;
    float x, y;
};

/// Lays `bitmap`, with its corner at (left, top), over row `y`, interpolating between its pixels.
void blend(std::span<uint8_t> row, int y, const Bitmap& bitmap, float left, float top)
{
    const int source_y = y - cell(top);
    if (source_y < 1 || source_y >= bitmap.size.height)
        return;
    const float across = fraction(left);
    const float down = fraction(top);
    const auto sample = [=](const uint8_t* lower, int stride, int x) {
        const uint8_t* upper = lower - stride;
        const auto along = [=](const uint8_t* from) {
            return static_cast<float>(from[x]) * (1 - across) + static_cast<float>(from[x - 1]) * across;
        };
        return along(lower) * (1 - down) + along(upper) * down;
    };
    const int width = bitmap.size.width;
    const int offset = cell(left);
    const uint8_t* values = &bitmap.values[bitmap.index(0, source_y)];
    const uint8_t* opacity = &bitmap.opacity[bitmap.index(0, source_y)];
    const int end = std::min(width, static_cast<int>(row.size()) - offset);
    for (int x = std::max(1, -offset); x < end; ++x) {
        const float behind =
            static_cast<float>(row[offset + x]) * (1 - sample(opacity, width, x) * (1.0F / 255));
        row[offset + x] =
            static_cast<uint8_t>(std::min(static_cast<int>(behind + sample(values, width, x) + 0.5F), 255));
    }
}

} // namespace

struct Pattern::Impl {
    Size size;
    float scale;
    float left;
    float top;
    Layer backdrop;
    std::vector<Layer> mover_layers;
    Grain grain;

    explicit Impl(Size of)
        : size(of), scale(std::min(static_cast<float>(of.height) / kSceneHeight,
                                   static_cast<float>(of.width) / kSceneMinWidth)),
          left(-static_cast<float>(of.width) / scale / 2),
          top((kSceneHeight - static_cast<float>(of.height) / scale) / 2),
          backdrop(paint_backdrop(of, scale, left, top)), grain(of.width)
    {
        for (const Mover& mover : movers()) {
            const Box& box = mover.extent;
            const auto side = [this](float units) { return cell(units * scale) + 1 + 2 * kMargin; };
            mover_layers.push_back(paint_layer({side(box.right - box.left), side(box.bottom - box.top)},
                                               scale, box.left - kMargin / scale, box.top - kMargin / scale,
                                               false, mover.paint));
        }
    }

    Sprite place(size_t index, uint64_t frame) const
    {
        const Mover& mover = movers()[index];
        const auto time = static_cast<double>(frame);
        // It comes back on one side once it has left on the other.
        const double lap = -2 * left + mover.extent.right - mover.extent.left;
        const double right_edge = mover.x + mover.extent.right - left + mover.speed * time;
        const double x =
            right_edge - lap * std::floor(right_edge / lap) - mover.extent.right + mover.extent.left;
        const double y = mover.y + mover.extent.top - top + mover.sway * std::sin(kSwayRate * time);
        return {&mover_layers[index], static_cast<float>(x * scale - kMargin),
                static_cast<float>(y * scale - kMargin)};
    }

    void compose(std::span<uint8_t> row, int plane, int y, std::span<const Sprite> sprites) const
    {
        const Bitmap& still = backdrop[plane];
        std::copy_n(&still.values[still.index(0, y)], row.size(), row.begin());
        const float shrink = plane == 0 ? 1 : 0.5F;
        for (const Sprite& sprite : sprites)
            blend(row, y, (*sprite.layer)[plane], sprite.x * shrink, sprite.y * shrink);
    }
};

Pattern::Pattern(Size size) : impl_(std::make_unique<Impl>(size)) {}

Pattern::~Pattern() = default;

void Pattern::render(uint64_t number, double sigma, const Layout& layout, std::span<uint8_t> memory) const
{
    if (layout.size != impl_->size || memory.size() < layout.bytes())
        throw std::logic_error("the memory does not hold a frame of the pattern's size");
    if (layout.format != PixelFormat::Nv12 && layout.format != PixelFormat::I420)
        throw std::logic_error("the pattern is written only as NV12 or I420");

    std::array<Sprite, kMoverCount> sprites;
    for (size_t i = 0; i < sprites.size(); ++i)
        sprites[i] = impl_->place(i, number);
    const auto strength = static_cast<float>(sigma);

    // Rows are made on the stack, since `memory` may be slow to read.
    std::array<uint8_t, kMaxSide> scratch;
    const std::span luma(scratch.data(), layout.size.width);
    for (int y = 0; y < layout.size.height; ++y) {
        impl_->compose(luma, 0, y, sprites);
        if (sigma > 0)
            impl_->grain.add_to_luma(luma, number, y, strength);
        std::ranges::copy(luma, &memory[y * layout.luma_stride]);
    }

    const Size half = layout.size.half();
    const std::span u(scratch.data(), half.width);
    const std::span v(scratch.data() + half.width, half.width);
    for (int y = 0; y < half.height; ++y) {
        impl_->compose(u, 1, y, sprites);
        impl_->compose(v, 2, y, sprites);
        if (sigma > 0) {
            impl_->grain.add_to_chroma(u, number, 1, y, strength);
            impl_->grain.add_to_chroma(v, number, 2, y, strength);
        }
        uint8_t* to = &memory[layout.chroma_offset + y * layout.chroma_stride];
        if (layout.format == PixelFormat::I420) {
            std::ranges::copy(u, to);
            std::ranges::copy(v, &memory[layout.extent(2).offset + y * layout.chroma_stride]);
            continue;
        }
        for (size_t x = 0; x < u.size(); ++x) {
            to[2 * x] = u[x];
            to[2 * x + 1] = v[x];
        }
    }
}

} // namespace ungrain

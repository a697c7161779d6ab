#include "tests/support/picture.h"

#include <cmath>
#include <random>
#include <utility>

#include <gtest/gtest.h>

#include "tests/support/test_device.h"

namespace ungrain::test {
namespace {

constexpr uint8_t kGuard = 0xA5;

Layout padded_layout(Size size, PixelFormat format, int padding)
{
    Layout layout = Layout::packed(format, size);
    layout.luma_stride += padding;
    layout.chroma_stride += padding;
    layout.chroma_offset = layout.luma_stride * size.height + padding;
    return layout;
}

size_t position(const Plane& plane, int x, int y)
{
    return plane.offset + y * plane.stride + static_cast<size_t>(x) * plane.step;
}

} // namespace

Picture make_picture(Size size, Content content, unsigned seed)
{
    std::mt19937 random(seed);
    const auto uniform = [&](unsigned count) { return static_cast<double>(random() % count); };
    Picture picture;
    for (int i = 0; i < 3; ++i) {
        const double level = uniform(256);
        picture[i] = generate(i ? size.half() : size, [&](int x, int y) {
            switch (content) {
            case Content::Static: return uniform(256);
            case Content::Stars: return uniform(50) == 0 ? 255.0 : 0.0;
            case Content::Flat: return level;
            case Content::Scene: break;
            }
            const double shade = 100 + 60 * std::sin(level + x / 19.0 + y / 31.0);
            return std::round(shade + 50 * ((x / 13 + y / 11) % 2) + uniform(13) + uniform(13) - 12);
        });
    }
    return picture;
}

DeviceFrame::DeviceFrame(Size size, PixelFormat format, int padding)
    : layout_(padded_layout(size, format, padding)), memory_(device(), layout_.bytes() + padding),
      frame_(layout_.frame(memory_.buffer()))
{
    for (Plane* plane : {&frame_.y, &frame_.u, &frame_.v})
        plane->offset += padding;
    std::fill(memory_.memory().begin(), memory_.memory().end(), kGuard);
    memory_.to_device();
    device().finish();
}

void DeviceFrame::write(const Picture& picture)
{
    const std::array planes{frame_.y, frame_.u, frame_.v};
    for (int i = 0; i < 3; ++i)
        for (int y = 0; y < picture[i].size.height; ++y)
            for (int x = 0; x < picture[i].size.width; ++x)
                memory_.memory()[position(planes[i], x, y)] =
                    static_cast<uint8_t>(std::clamp(std::lround(picture[i](x, y)), 0L, 255L));
    memory_.to_device();
    device().finish();
}

Picture DeviceFrame::read()
{
    memory_.to_host();
    device().finish();
    std::vector<uint8_t> bytes(memory_.memory().begin(), memory_.memory().end());
    const std::array planes{frame_.y, frame_.u, frame_.v};
    Picture picture;
    for (int i = 0; i < 3; ++i)
        picture[i] = generate(i ? frame_.size.half() : frame_.size, [&](int x, int y) {
            return std::exchange(bytes[position(planes[i], x, y)], kGuard);
        });
    const auto stray = std::find_if(bytes.begin(), bytes.end(), [](uint8_t byte) { return byte != kGuard; });
    EXPECT_TRUE(stray == bytes.end()) << "guard byte " << stray - bytes.begin() << " was overwritten";
    return picture;
}

} // namespace ungrain::test

#include <cmath>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "daemon/sinks/drm/fit.h"
#include "daemon/sinks/drm/xrgb_converter.h"
#include "tests/support/picture.h"
#include "tests/support/test_device.h"

namespace ungrain::test {
namespace {

TEST(Fit, KeepsTheAspectRatioAndCentres)
{
    EXPECT_EQ(fit({1920, 1080}, {1920, 1080}), (Rect{0, 0, {1920, 1080}}));
    EXPECT_EQ(fit({640, 480}, {1920, 1080}), (Rect{240, 0, {1440, 1080}}));
    EXPECT_EQ(fit({1920, 1080}, {240, 240}), (Rect{0, 52, {240, 135}}));
    EXPECT_EQ(fit({16384, 2}, {240, 240}), (Rect{0, 119, {240, 1}}));
}

double bilinear(const Samples& samples, double x, double y)
{
    const int left = static_cast<int>(std::floor(x));
    const int top = static_cast<int>(std::floor(y));
    const auto row = [&](int at) { return std::lerp(samples(left, at), samples(left + 1, at), x - left); };
    return std::lerp(row(top), row(top + 1), y - top);
}

struct Case {
    Size picture;
    Size screen;
    int rotation = 0;
    ColorSpace color;
    PixelFormat format = PixelFormat::Nv12;
};

/// Blue, green and red of one screen pixel.
std::array<double, 3> reference(const Picture& picture, const Case& c, int x, int y)
{
    const bool sideways = c.rotation % 180 != 0;
    const Rect area = fit(sideways ? Size{c.picture.height, c.picture.width} : c.picture, c.screen);
    double across = (x - area.x + 0.5) / area.size.width;
    double down = (y - area.y + 0.5) / area.size.height;
    if (across < 0 || across > 1 || down < 0 || down > 1)
        return {0, 0, 0};
    for (int turned = 0; turned < c.rotation; turned += 90)
        across = std::exchange(down, 1 - across);
    across *= c.picture.width;
    down *= c.picture.height;

    const bool full = c.color.range == Range::Full;
    const double luma =
        (bilinear(picture[0], across - 0.5, down - 0.5) - (full ? 0 : 16)) / (full ? 255 : 219);
    const auto chroma = [&](int i) {
        return (bilinear(picture[i], across / 2 - 0.5, down / 2 - 0.5) - 128) / (full ? 255 : 224);
    };
    const double kr = c.color.kr();
    const double kb = c.color.kb();
    const double blue = luma + 2 * (1 - kb) * chroma(1);
    const double red = luma + 2 * (1 - kr) * chroma(2);
    const double green = (luma - kr * red - kb * blue) / (1 - kr - kb);
    const auto code = [](double value) { return 255 * std::clamp(value, 0.0, 1.0); };
    return {code(blue), code(green), code(red)};
}

class XrgbTest : public testing::TestWithParam<Schedule> {
protected:
    XrgbTest() { device().set_schedule(GetParam()); }
    ~XrgbTest() override { device().set_schedule(usual_); }

    static void check(const Case& c)
    {
        constexpr uint8_t kGuard = 0xA5;
        constexpr double kTolerance = 0.7; // Half of a code value is rounding.
        SCOPED_TRACE(fmt::format("{}x{} turned by {} on {}x{}", c.picture.width, c.picture.height, c.rotation,
                                 c.screen.width, c.screen.height));
        const Picture picture = make_picture(c.picture, Content::Static, 1);
        DeviceFrame in(c.picture, c.format, 3);
        in.frame().color = c.color;
        in.write(picture);

        const int stride = 4 * (c.screen.width + 3);
        SharedBuffer out(device(), static_cast<size_t>(stride) * (c.screen.height + 1));
        std::ranges::fill(out.memory(), kGuard);
        out.to_device();
        XrgbConverter(device()).enqueue(in.frame(), {&out.buffer(), c.screen, static_cast<size_t>(stride)},
                                        c.rotation);
        out.to_host();
        device().finish();

        for (int y = 0; y <= c.screen.height; ++y) {
            for (int x = 0; x < stride / 4; ++x) {
                const bool inside = x < c.screen.width && y < c.screen.height;
                const auto expected = reference(picture, c, x, y);
                for (int i = 0; i < 3; ++i)
                    ASSERT_NEAR(out.memory()[y * stride + 4 * x + i], inside ? expected[i] : kGuard,
                                kTolerance)
                        << "byte " << i << " of pixel " << x << ", " << y;
            }
        }
    }

private:
    Schedule usual_ = device().schedule();
};

TEST_P(XrgbTest, SmallFrameMatchesTheReference)
{
    check({{13, 7}, {19, 21}, 90});
    check({{24, 18}, {7, 4}});
}

TEST_P(XrgbTest, FollowsTheFramesMatrixAndRange)
{
    for (const Matrix matrix : {Matrix::Bt601, Matrix::Bt709})
        for (const Range range : {Range::Limited, Range::Full})
            check({{150, 40}, {150, 40}, 0, {matrix, range}});
}

TEST_P(XrgbTest, ScalesAndRotatesBothLayouts)
{
    const std::pair<Size, Size> sizes[] = {
        {{2, 2}, {40, 33}}, {{45, 31}, {161, 90}}, {{200, 120}, {140, 140}}, {{321, 241}, {70, 70}}};
    for (const auto& [picture, screen] : sizes)
        for (const int rotation : {0, 90, 180, 270})
            for (const PixelFormat format : {PixelFormat::Nv12, PixelFormat::I420})
                check({picture, screen, rotation, {}, format});
}

INSTANTIATE_TEST_SUITE_P(Schedules, XrgbTest, testing::ValuesIn(schedules().begin(), schedules().end()),
                         [](const auto& test) { return std::string(test.param.name); });

} // namespace
} // namespace ungrain::test

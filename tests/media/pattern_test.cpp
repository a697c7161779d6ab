#include "media/pattern/pattern.h"

#include <cmath>
#include <numeric>
#include <vector>

#include <gtest/gtest.h>

namespace ungrain::test {
namespace {

using Bytes = std::vector<uint8_t>;
constexpr Size kSize{480, 270};

Bytes render(const Pattern& pattern, Size size, uint64_t number, double sigma)
{
    const Layout layout = Layout::packed(PixelFormat::I420, size);
    Bytes frame(layout.bytes());
    pattern.render(number, sigma, layout, frame);
    return frame;
}

std::vector<double> noise_of(const Pattern& pattern, uint64_t number, double sigma)
{
    const Bytes clean = render(pattern, kSize, number, 0);
    const Bytes noisy = render(pattern, kSize, number, sigma);
    std::vector<double> noise(clean.size());
    for (size_t i = 0; i < noise.size(); ++i)
        noise[i] = noisy[i] - clean[i];
    return noise;
}

double correlation(const double* a, const double* b, size_t count)
{
    const auto dot = [count](const double* x, const double* y) {
        return std::inner_product(x, x + count, y, 0.0);
    };
    return dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
}

TEST(Pattern, EverySizeAndLayoutHoldsTheSamePicture)
{
    for (const Size size : {Size{2, 2}, {3, 5}, {161, 91}, {kMaxSide, 2}, {2, kMaxSide}}) {
        SCOPED_TRACE(testing::Message() << size.width << "x" << size.height);
        const Pattern pattern(size);
        const Bytes planar = render(pattern, size, 1'000'000'007, 8);

        const Size half = size.half();
        const size_t stride = size.width + 7;
        const Layout padded{PixelFormat::Nv12, size, stride, stride, stride * (size.height + 1)};
        Bytes expected(padded.bytes(), 0xff);
        for (size_t i = 0; i < size.area(); ++i)
            expected[i / size.width * stride + i % size.width] = planar[i];
        for (size_t plane = 0; plane < 2; ++plane)
            for (size_t i = 0; i < half.area(); ++i)
                expected[padded.chroma_offset + i / half.width * stride + i % half.width * 2 + plane] =
                    planar[size.area() + plane * half.area() + i];

        Bytes frame(padded.bytes(), 0xff);
        pattern.render(1'000'000'007, 8, padded, frame);
        EXPECT_TRUE(frame == expected);

        const Layout tall = Layout::padded(PixelFormat::I420, size, stride, stride * (size.height + 4));
        frame.resize(tall.bytes());
        pattern.render(1'000'000'007, 8, tall, frame);
        EXPECT_TRUE(std::equal(planar.end() - half.width, planar.end(),
                               &frame[tall.extent(2).offset + (half.height - 1) * tall.chroma_stride]))
            << "V follows the padding of U";
    }
}

TEST(Pattern, AFrameDependsOnlyOnItsArguments)
{
    const Pattern used(kSize);
    render(used, kSize, 9, 20);
    EXPECT_TRUE(render(used, kSize, 3, 8) == render(Pattern(kSize), kSize, 3, 8));
}

TEST(Pattern, SomeThingsMoveAndMostStandStill)
{
    const Pattern pattern(kSize);
    for (const uint64_t number : {0, 100, 10'000'000}) {
        const Bytes first = render(pattern, kSize, number, 0);
        const Bytes second = render(pattern, kSize, number + 1, 0);
        const size_t changed = std::inner_product(first.begin(), first.end(), second.begin(), size_t{0},
                                                  std::plus(), std::not_equal_to());
        EXPECT_GT(changed, first.size() / 200) << number;
        EXPECT_LT(changed, first.size() / 10) << number;
    }
}

TEST(Pattern, SigmaIsTheNoiseInMidGreyAndShadowsHaveLess)
{
    const Pattern pattern(kSize);
    const Bytes clean = render(pattern, kSize, 0, 0);
    for (const double sigma : {3.0, 12.0}) {
        const auto noise = noise_of(pattern, 0, sigma);
        const auto rms_near = [&](int level) {
            double squares = 0;
            int count = 0;
            for (size_t i = 0; i < kSize.area(); ++i) {
                if (std::abs(clean[i] - level) <= 12) {
                    squares += noise[i] * noise[i];
                    ++count;
                }
            }
            return std::sqrt(squares / count);
        };
        EXPECT_NEAR(rms_near(128), sigma, 0.04 * sigma);
        EXPECT_LT(rms_near(45), 0.85 * sigma);
        EXPECT_NEAR(std::accumulate(noise.begin(), noise.end(), 0.0) / static_cast<double>(noise.size()), 0,
                    0.2);
    }
}

TEST(Pattern, NoiseIsAlikeInNeighboursAndNewInEveryFrame)
{
    const Pattern pattern(kSize);
    const auto now = noise_of(pattern, 0, 8);
    const auto next = noise_of(pattern, 1, 8);
    const size_t count = kSize.area() / 2;
    EXPECT_NEAR(correlation(&now[0], &now[1], count), 0.23, 0.03);
    EXPECT_NEAR(correlation(&now[0], &now[kSize.width], count), 0.23, 0.03);
    for (int y = -2; y <= 2; ++y)
        for (int x = -2; x <= 2; ++x)
            EXPECT_NEAR(correlation(&now[count / 2], &next[count / 2 + y * kSize.width + x], count), 0, 0.03);

    const double* u = &now[kSize.area()];
    const size_t chroma = kSize.half().area();
    EXPECT_GT(correlation(u, u + 3, chroma), 0.1) << "blotches reach further than grain";
    EXPECT_NEAR(correlation(u, u + chroma, chroma), 0, 0.05);
    EXPECT_NEAR(correlation(u, &next[kSize.area()], chroma), 0, 0.05);
}

} // namespace
} // namespace ungrain::test

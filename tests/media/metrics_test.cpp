#include <cmath>

#include <gtest/gtest.h>

#include "media/metrics/score.h"

namespace ungrain::test {
namespace {

constexpr Size kSize{16, 16};

/// Compares a picture that is 100 throughout with one whose planes are these values.
Scores score_flat(std::array<uint8_t, 3> values, Size size = kSize)
{
    const Layout layout = Layout::packed(PixelFormat::I420, size);
    std::vector<uint8_t> picture(size.area(), values[0]);
    picture.insert(picture.end(), size.half().area(), values[1]);
    picture.insert(picture.end(), size.half().area(), values[2]);
    const std::vector<uint8_t> grey(layout.bytes(), 100);
    return score(host_picture(layout, picture), host_picture(layout, grey));
}

TEST(Metrics, PlanesAreScoredApartAndWeightedByArea)
{
    const Scores scores = score_flat({101, 100, 90});
    EXPECT_NEAR(scores.planes[0].psnr(), 48.1308, 1e-4);
    EXPECT_TRUE(std::isinf(scores.planes[1].psnr()));
    EXPECT_NEAR(scores.planes[2].psnr(), 28.1308, 1e-4);
    EXPECT_DOUBLE_EQ(scores.all.mse, (4 * 1 + 0 + 100) / 6.0);

    // Without variance, SSIM is about 2ab / (a^2 + b^2).
    EXPECT_EQ(scores.planes[1].ssim, 1);
    EXPECT_NEAR(scores.planes[2].ssim.value_or(0), 18000.0 / 18100, 1e-6);
    EXPECT_NEAR(scores.all.ssim.value_or(0), (4 * 20200.0 / 20201 + 1 + 18000.0 / 18100) / 6, 1e-6);
}

TEST(Metrics, AClipHasThePsnrOfItsMeanError)
{
    const std::array frames{score_flat({100, 100, 100}), score_flat({110, 100, 100})};
    const Score luma = mean(frames).planes[0];
    EXPECT_NEAR(luma.psnr(), 31.1411, 1e-4);
    EXPECT_NEAR(luma.ssim.value_or(0), (1 + 22000.0 / 22100) / 2, 1e-6);
}

TEST(Metrics, OppositeStripesHaveANegativeSsim)
{
    std::array<uint8_t, 9> stripes{};
    for (size_t x = 1; x < stripes.size(); x += 2)
        stripes[x] = 255;
    // Equal means, and a covariance of minus the variance.
    const double variance = 127.5 * 127.5 * 64 / 63;
    const double c2 = 0.03 * 255 * 0.03 * 255;
    EXPECT_NEAR(ssim({&stripes[0], {8, 8}, 0}, {&stripes[1], {8, 8}, 0}).value_or(0),
                (c2 - 2 * variance) / (c2 + 2 * variance), 1e-6);
}

TEST(Metrics, APlaneWithoutAWindowHasNoSsim)
{
    const Scores scores = score_flat({101, 102, 103}, {14, 16});
    EXPECT_TRUE(scores.planes[0].ssim);
    EXPECT_FALSE(scores.planes[1].ssim);
    EXPECT_FALSE(scores.all.ssim);
    EXPECT_EQ(scores.planes[1].mse, 4);
}

TEST(Metrics, PaddingAndInterleavingDoNotCount)
{
    const std::vector<uint8_t> planar{1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
    const std::vector<uint8_t> padded{1, 2, 3, 99, 4, 5, 6, 99, 99, 7, 9, 8, 10, 99};
    EXPECT_EQ(score(host_picture(Layout::packed(PixelFormat::I420, {3, 2}), planar),
                    host_picture({PixelFormat::Nv12, {3, 2}, 4, 5, 9}, padded))
                  .all.mse,
              0);
}

} // namespace
} // namespace ungrain::test

// When the temporal stage forgets, and how much it remembers.

#include "tests/kernels/harness.h"

namespace ungrain::test {
namespace {

constexpr Size kSize{160, 96};
constexpr int64_t kSecond = 1'000'000'000;
constexpr FrameInfo kLast{100, 50 * kSecond, 2, 10'000};

class History : public testing::TestWithParam<const char*> {
protected:
    /// With the effort that the presets give this kind of motion.
    static Chain make_chain(const NoiseConfig& noise, Settings settings = {})
    {
        const std::string motion = GetParam();
        settings.emplace_back("motion", motion);
        settings.emplace_back("effort", motion == "none" ? 1 : motion == "blocks" ? 2 : 3);
        return {device(), {{stage("temporal", settings)}, noise}, kSize};
    }

    /// Without a history, the stage has nothing to average with.
    static bool forgets(const FrameInfo& next, const Picture& scene = landscape(kSize, 1))
    {
        Chain chain = make_chain({.sigma = 5});
        for (unsigned frame = 0; frame < 3; ++frame)
            process(chain, noisy(landscape(kSize, 1), {5}, frame), {}, kLast);
        const Picture in = noisy(scene, {5}, 3);
        return process(chain, in, {}, next) == in;
    }

    static FrameInfo later(int frames, int64_t nanoseconds, double gain = 2, double exposure_us = 10'000)
    {
        return {kLast.sequence + frames, kLast.timestamp_ns + nanoseconds, gain, exposure_us};
    }
};

TEST_P(History, ResetsOnACut)
{
    EXPECT_TRUE(forgets(later(1, kSecond / 30), landscape(kSize, 2)));
    EXPECT_FALSE(forgets(later(1, kSecond / 30), landscape(kSize, 1, 2, 1))) << "a pan";
    if (std::string_view(GetParam()) != "none") {
        EXPECT_FALSE(forgets(later(1, kSecond / 30), landscape(kSize, 1, 14, -5))) << "a quick pan";
    }
}

TEST_P(History, ResetsOnALargeStepInExposure)
{
    EXPECT_TRUE(forgets(later(1, kSecond / 30, 8)));
    EXPECT_TRUE(forgets(later(1, kSecond / 30, 1)));
    EXPECT_TRUE(forgets(later(1, kSecond / 30, 2, 20'000)));
    EXPECT_FALSE(forgets(later(1, kSecond / 30, 2.2))) << "a small step";
    EXPECT_FALSE(forgets(later(1, kSecond / 30, 4, 5'000))) << "gain traded for time";
}

TEST_P(History, ResetsOnALongGapOrARestart)
{
    EXPECT_TRUE(forgets(later(90, 3 * kSecond)));
    EXPECT_TRUE(forgets(later(-100, kSecond / 30)));
    EXPECT_FALSE(forgets(later(2, kSecond / 15))) << "one dropped frame";
    EXPECT_FALSE(forgets(later(1, 5 * kSecond))) << "a long exposure";
    EXPECT_FALSE(forgets(later(2, 10 * kSecond))) << "one long exposure dropped";
}

TEST_P(History, ARepeatedFrameGivesTheLastOutputAgain)
{
    for (const NoiseConfig& noise : {NoiseConfig{}, NoiseConfig{.sigma = 5}}) {
        Chain chain = make_chain(noise);
        for (unsigned frame = 0; frame < 4; ++frame) {
            const Picture in = noisy(landscape(kSize, 1, 0.4 * frame, 0), {5}, frame);
            const Picture out = process(chain, in);
            EXPECT_EQ(out == in, frame == 0);
            for (unsigned repeat = 0; repeat < frame; ++repeat)
                EXPECT_TRUE(process(chain, in) == out) << "frame " << frame << ", repeat " << repeat;
        }
    }
}

TEST_P(History, AStillPictureComesThroughAfter64Repeats)
{
    Chain chain = make_chain({.sigma = 5}, {{"frames", Amount{4}}});
    process(chain, noisy(landscape(kSize, 1), {5}, 0));
    const Picture still = noisy(landscape(kSize, 1), {5}, 1);
    const Picture held = process(chain, still);
    // The search may still see a trace of motion here and there.
    constexpr Tolerance kAlike{.worst = 1, .outliers = 0.02};
    ASSERT_FALSE(is_near(held, still, kAlike));
    for (int repeat = 1; repeat <= 64; ++repeat)
        ASSERT_TRUE(process(chain, still) == held) << "repeat " << repeat;
    EXPECT_FALSE(process(chain, still) == held);
    for (int repeat = 0; repeat < 20; ++repeat)
        process(chain, still);
    EXPECT_TRUE(is_near(process(chain, still), still, kAlike));
}

INSTANTIATE_TEST_SUITE_P(, History, testing::Values("none", "blocks", "overlapped"),
                         [](const auto& test) { return std::string(test.param); });

Chain chain_with(double sigma, std::string_view parameter, double value)
{
    return {device(), {{stage("temporal", {{parameter, Amount{value}}})}, {.sigma = sigma}}, kSize};
}

TEST(Averaging, IsFinerThanEightBits)
{
    // A history in whole code values would stop improving after a few frames, with an error of about 0.75.
    constexpr double kSigma = 1.5;
    const Picture flat = flat_picture(kSize, 100);
    Chain chain = chain_with(kSigma, "frames", 64);
    Picture out;
    for (unsigned frame = 0; frame < 60; ++frame)
        out = process(chain, noisy(flat, {kSigma}, frame));
    for (int plane = 0; plane < 3; ++plane) {
        EXPECT_LT(rms_difference(out[plane], flat[plane]), 0.45) << "YUV"[plane];
    }
}

TEST(Averaging, FramesSetsTheNoiseLeftInAStillArea)
{
    constexpr double kSigma = 10;
    const Picture scene = landscape(kSize, 1);
    Chain brief = chain_with(kSigma, "frames", 4);
    Chain patient = chain_with(kSigma, "frames", 32);
    Picture few;
    Picture many;
    for (unsigned frame = 0; frame < 40; ++frame) {
        const Picture in = noisy(scene, {kSigma}, frame);
        few = process(brief, in);
        many = process(patient, in);
    }
    for (int plane = 0; plane < 3; ++plane) {
        // Running means that weigh a new frame 1/4 and 1/32 leave 0.38 and 0.16 of the noise by now.
        const double left = rms_difference(few[plane], scene[plane]);
        EXPECT_NEAR(left / kSigma, 0.4, 0.07) << "YUV"[plane];
        EXPECT_LT(rms_difference(many[plane], scene[plane]), 0.75 * left) << "YUV"[plane];
    }
}

TEST(Averaging, ToleranceChangesMovingAreasAndHardlyStillOnes)
{
    // On the right, ripples come and go, which no motion can follow.
    const auto picture = [](unsigned frame) {
        Picture clean = landscape(kSize, 1);
        const Samples other = landscape(kSize, 2 + frame)[0];
        clean[0] = generate(kSize, [&](int x, int y) {
            return clean[0](x, y) + (2 * x < kSize.width ? 0 : other(x + 1, y + 1) - other(x - 1, y - 1));
        });
        return noisy(clean, {5}, frame);
    };
    Chain strict = chain_with(5, "tolerance", 0.7);
    Chain lenient = chain_with(5, "tolerance", 2);
    Samples in, kept, smeared;
    for (unsigned frame = 0; frame < 8; ++frame) {
        const Picture next = picture(frame);
        in = next[0];
        kept = process(strict, next)[0];
        smeared = process(lenient, next)[0];
    }
    const auto part = [](const Samples& plane, int left) {
        return generate({64, kSize.height}, [&](int x, int y) { return plane(left + x, y); });
    };
    const auto still = [&](const Samples& a, const Samples& b) {
        return rms_difference(part(a, 0), part(b, 0));
    };
    const auto moving = [&](const Samples& a, const Samples& b) {
        return rms_difference(part(a, 96), part(b, 96));
    };
    EXPECT_LT(moving(kept, in), 0.8 * moving(smeared, in));
    EXPECT_LT(still(kept, smeared), 0.5 * moving(kept, smeared));
}

} // namespace
} // namespace ungrain::test

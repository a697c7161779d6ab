// When the temporal stage forgets, and how much it remembers.

#include "tests/kernels/harness.h"

namespace ungrain::test {
namespace {

constexpr Size kSize{160, 96};
constexpr int64_t kSecond = 1'000'000'000;
constexpr FrameInfo kLast{100, 50 * kSecond, 2, 10'000};

class History : public testing::TestWithParam<const char*> {
protected:
    static Chain make_chain(double sigma)
    {
        return {
            device(), {{stage("temporal", {{"motion", std::string(GetParam())}})}, {.sigma = sigma}}, kSize};
    }

    /// Without a history, the stage has nothing to average with.
    static bool forgets(const FrameInfo& next, const Picture& scene = landscape(kSize, 1))
    {
        Chain chain = make_chain(5);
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

TEST_P(History, IsFinerThanEightBits)
{
    // A new frame weighs about a twelfth by then, so whole code values would never follow a step under 6.
    for (const double level : {97, 103}) {
        Chain chain = make_chain(8);
        for (int frame = 0; frame < 30; ++frame)
            process(chain, flat_picture(kSize, 100));
        const Picture changed = flat_picture(kSize, level);
        EXPECT_TRUE(is_near(process(chain, changed), flat_picture(kSize, 100), {0}));
        for (int frame = 0; frame < 40; ++frame)
            process(chain, changed);
        // Differences are taken in eighths, so without noise the last 0.75 stays.
        EXPECT_TRUE(is_near(process(chain, changed), changed, {1}));
    }
}

INSTANTIATE_TEST_SUITE_P(, History, testing::Values("none", "blocks", "overlapped"),
                         [](const auto& test) { return std::string(test.param); });

} // namespace
} // namespace ungrain::test

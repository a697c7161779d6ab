#include <cmath>
#include <random>

#include <gmock/gmock.h>

#include "base/error.h"
#include "isp/noise/model.h"
#include "settings/config.h"
#include "tests/support/test_device.h"
#include "tools/autotune/grain.h"
#include "tools/autotune/search.h"

namespace ungrain::autotune {
namespace {

Stages parse(const std::string& chain)
{
    return parse_config("chain: " + chain, "test").chain.stages;
}

/// Like NL-means: the best strength falls as the floor rises, and far from it nothing changes.
Quality ridge(const Stages& stages)
{
    const Params& params = stages[0].params;
    const double floor = params.real("floor");
    const auto plane = [&](std::string_view name, double best) {
        const double off = std::log2(params.real(name) * std::sqrt(1 + floor) / best);
        return 30 + 6 * std::exp(-off * off) - 0.1 * std::pow(floor - 3, 2) - 2.0 / params.integer("search");
    };
    return {plane("luma", 20), plane("chroma", 7)};
}

double window(const Stages& stages)
{
    return std::pow(2 * stages[0].params.integer("search") + 1, 2);
}

TEST(AutotuneSearch, FindsTheTopOfARidgeFromAnywhereWithinItsLimits)
{
    std::mt19937 random(1);
    for (int round = 0; round < 10; ++round) {
        Stages start = parse("[nlmeans]");
        for (const char* name : {"luma", "chroma"})
            start[0].params.set(name, Amount{std::exp2(static_cast<double>(random() % 12) - 4)});
        start[0].params.set("floor", Amount{static_cast<double>(random() % 9)});
        const Found found = search(Knobs(start, 1), {ridge});
        EXPECT_GT(ridge(found.stages).luma, 35.7) << round;
        EXPECT_GT(ridge(found.stages).chroma, 35.7) << round;
        EXPECT_LE(found.trials, kMaxTrials);
        EXPECT_LE(found.builds, kMaxBuilds);
        EXPECT_TRUE(search(Knobs(start, 1), {ridge}).stages == found.stages);
    }
}

TEST(AutotuneSearch, ChangesNothingForNoGain)
{
    const Stages start = parse("[{nlmeans: {luma: 7.123, patch: 4, floor: 1}}, temporal]");
    EXPECT_TRUE(search(Knobs(start, 1), {[](const Stages&) { return Quality{30, 30}; }}).stages == start);
}

TEST(AutotuneSearch, KeepsToABudgetOrNamesTheLeastTime)
{
    for (const std::string radius : {"1", "10"}) {
        const Knobs knobs(parse("[{nlmeans: {search: " + radius + "}}]"), 1);
        EXPECT_EQ(window(search(knobs, {ridge, window}, 60).stages), 49);
        EXPECT_THAT(
            [&] {
                search(knobs, {ridge, window}, 8);
            },
            testing::ThrowsMessage<Error>(testing::HasSubstr("the least is 9 ms")));
    }
}

TEST(AutotuneKnobs, KeepUnitsShapesAndWhatIsOff)
{
    const std::vector<std::string> kept{"wavelet.keep", "dct.effort", "dct.luma_levels", "bilateral"};
    const Knobs knobs(parse("[{wavelet: {levels: 2, luma: [8, 3], chroma: {by_gain: {1: 2, 4: 6}}}}, "
                            "{dct: {luma: 1.1 sigma, chroma: 0}}, bilateral, edge, color_map]"),
                      4, kept);
    Setting setting = knobs.start();
    EXPECT_THAT(setting, testing::ElementsAre(8, 6, 1.1));
    for (size_t i = 0; i < knobs.size(); ++i)
        setting[i] = knobs[i].moved(setting[i], 1);
    EXPECT_TRUE(knobs.stages(setting) ==
                parse("[{wavelet: {levels: 2, luma: [16, 6], chroma: {by_gain: {1: 4, 4: 12}}}}, "
                      "{dct: {luma: 2.2 sigma, chroma: 0}}, bilateral, edge, color_map]"));
}

TEST(AutotuneKnobs, LeaveTheDelayAsItIs)
{
    for (const char* chain : {"[temporal]", "[temporal: {delay: 1}]"}) {
        const Knobs knobs(parse(chain), 1, {});
        for (const double steps : {-1, 1}) {
            Setting setting = knobs.start();
            for (size_t i = 0; i < knobs.size(); ++i)
                setting[i] = knobs[i].moved(setting[i], steps);
            const Params moved = knobs.stages(setting)[0].params;
            EXPECT_NE(moved.integer("effort"), 2);
            EXPECT_EQ(moved.integer("delay"), parse(chain)[0].params.integer("delay"));
        }
    }
}

TEST(AutotuneGrain, MeasuresBackAsAsked)
{
    const FrameNoise wanted{{{5, 5.5F, 6, 6.5F, 7, 7.5F, 8, 8}},
                            {{5, 5, 5, 5, 5, 5, 5, 5}, {1.7F, 1.2F, 0.85F, 0.5F, 2.3F, 1.95F, 1.65F, 1.3F}}};
    const Layout layout = Layout::packed(PixelFormat::I420, {320, 256});
    Pixels clean(layout.bytes(), 128);
    std::fill_n(clean.begin(), layout.size.area() / 2, 80);
    std::fill_n(&clean[layout.size.area() / 2], layout.size.area() / 2, 176);
    const Grain grain(wanted);
    NoiseModel meter(test::device().queue(), {}, layout.size);
    Buffer buffer(test::device(), layout.bytes());
    FrameNoise measured;
    for (int number = 0; number < 6; ++number) {
        const Pixels noisy = grain.added_to(clean, layout.size, number);
        buffer.write(noisy);
        meter.describe(test::device().queue(), layout.frame(buffer));
        measured = meter.read();
    }
    for (const auto plane : {&FrameNoise::luma, &FrameNoise::chroma}) {
        for (const int bin : {2, 5})
            EXPECT_NEAR((measured.*plane).sigma[bin] / (wanted.*plane).sigma[bin], 1, 0.1) << bin;
        for (int band = 0; band < 8; ++band)
            EXPECT_NEAR((measured.*plane).bands[band] / (wanted.*plane).bands[band], 1, 0.12) << band;
    }
}

} // namespace
} // namespace ungrain::autotune

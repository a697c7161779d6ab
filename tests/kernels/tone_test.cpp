// The stage `tone`, against its reference and on known scenes, and the preset `night`.

#include <fmt/core.h>

#include "isp/noise/model.h"
#include "settings/config.h"
#include "tests/kernels/flaws.h"
#include "tests/kernels/reference/night.h"

namespace ungrain::test {
namespace {

double black_of(Range range)
{
    return range == Range::Full ? 0 : 16;
}

/// Scales the distance from black.
Picture lit(Picture picture, double light, double black = 16)
{
    for (double& value : picture[0].values)
        value = black + (value - black) * light;
    return picture;
}

void expect_tone_match(const Settings& settings, Size size, int frames, unsigned seed)
{
    const StageConfig config = stage("tone", settings);
    const Storage storage = storage_for(seed);
    Chain chain(device(), {{config}}, size);
    reference::Tone wanted;
    // A flicker, then a step that is too large for one.
    constexpr std::array kLights{0.4, 0.43, 0.38, 0.41, 0.9, 0.95};
    for (int frame = 0; frame < frames; ++frame) {
        const Picture scene = seed % 3 == 0   ? yard(size)
                              : seed % 3 == 1 ? landscape(size, seed)
                                              : make_picture(size, Content::Static, seed);
        const Picture in = noisy(lit(scene, seed % 3 == 2 ? 1 : kLights.at(frame)), {0.4}, frame);
        // The dither takes 1, and the curve's table has 16 steps to a code value.
        ASSERT_TRUE(is_near(process(chain, in, storage), wanted.next({in, config.params, storage.color}),
                            {1.1 + config.params.real("gain") / 12, 0.002, 0.55}))
            << fmt::format("{} at {}x{}, seed {}, frame {}", describe(config.params), size.width, size.height,
                           seed, frame);
    }
}

class ToneKernels : public EverySchedule {};

TEST_P(ToneKernels, MatchTheReference)
{
    constexpr std::array kSizes{Size{1090, 14}, Size{19, 71}, Size{131, 67}, Size{64, 64}, Size{5, 3}};
    constexpr std::array kGains{4.0, 1.5, 0.5, 16.0, 1.0, 2.7, 8.0};
    for (unsigned seed = 0; seed < 14; ++seed)
        expect_tone_match({{"gain", Amount{kGains[seed % 7]}},
                           {"gamma", Amount{std::array{1.0, 1.6, 1.0, 0.7}[seed % 4]}},
                           {"auto", seed % 2 == 1},
                           {"deflicker", seed % 5 != 0}},
                          kSizes[seed % 5], 6, seed);
    // So many nodes that only some are compared.
    expect_tone_match({{"gain", Amount{6}}, {"auto", true}, {"deflicker", true}}, {16384, 18}, 2, 0);
}

TEST_P(ToneKernels, SmallFramesMatchTheReference)
{
    const Settings settings{{"gain", Amount{3}}, {"gamma", Amount{1.2}}, {"auto", true}, {"deflicker", true}};
    expect_tone_match(settings, {37, 19}, 2, 1);
    expect_tone_match(settings, {2, 2}, 2, 2);
}

TEST_P(ToneKernels, SmallFramesHandOnTheNoiseTimesTheSlope)
{
    constexpr Size kSize{21, 10};
    NoiseModel model(device().queue(), {.sigma = 2}, kSize);
    const StageConfig config = stage("tone", {{"gain", Amount{3}}});
    const auto tone = config.type->make(device().queue(), config.params, kSize);
    DeviceFrame in(kSize);
    DeviceFrame out(kSize);
    // The second is far up the shoulder, where the slope is 0.18 and colour grows 1.64 times.
    for (const auto& [level, luma, chroma] : {std::tuple{40, 6.0, 6.0}, {144, 0.36, 3.28}}) {
        in.write(flat_picture(kSize, level));
        tone->enqueue({device().queue(),
                       config.params,
                       {true, true},
                       in.frame(),
                       out.frame(),
                       model.describe(device().queue(), in.frame())});
        const NoiseEffect effect = tone->effect(config.params);
        for (const auto& [map, size, wanted] :
             {std::tuple{effect.luma_map, kSize, luma}, {effect.chroma_map, kSize.half(), chroma}}) {
            const MapLayout layout = map_layout(size);
            for (const double sigma : read_shorts(*map, {layout.cols, layout.rows}, layout.pitch).values)
                EXPECT_NEAR(sigma / 64, wanted, 0.05) << "at " << level;
        }
    }
}

INSTANTIATE_FOR_EVERY_SCHEDULE(ToneKernels);

constexpr Size kStreet{192, 128};

TEST(Tone, GainMultipliesTheDistanceFromBlackAndRollsOffHighlights)
{
    for (const Range range : {Range::Limited, Range::Full}) {
        const double black = black_of(range);
        const double white = range == Range::Full ? 255 : 235;
        Chain chain(device(), {{stage("tone", {{"gain", Amount{4}}})}}, {32, 32});
        const auto result = [&](double luma) {
            Picture in = flat_picture({32, 32}, 123);
            in[0] = Samples(in[0].size, luma);
            return process(chain, in, {.color = {.range = range}});
        };
        EXPECT_EQ(mean(result(black)[0]), black);
        EXPECT_EQ(mean(result(black + 30)[0]), black + 120);
        EXPECT_EQ(mean(result(black + 30)[1]), 108);
        EXPECT_EQ(mean(result(white)[0]), white);
        for (int luma = 60; luma + 40 <= white; luma += 20)
            EXPECT_GT(mean(result(luma + 40)[0]), mean(result(luma)[0]) + 1) << luma;
    }
}

TEST(Tone, ADarkRampShowsNoBandsWhenCleanedAndBrightenedFourfold)
{
    constexpr Size kSize{480, 64};
    const Picture ramp = grey_picture(kSize, [](int x, int /*y*/) { return 22 + x / 40.0; });
    std::vector<Picture> clip;
    for (int frame = 0; frame < 16; ++frame)
        clip.push_back(noisy(ramp, {3}, frame));
    Chain cleaner(device(), {{stage("temporal"), stage("dct")}}, kSize);
    const Samples wanted = lit(ramp, 4)[0];
    for (const Picture& in : {process_clip(cleaner, clip).back(), with_flaws(ramp, {})}) {
        EXPECT_GT(stripe_sigma(lit(in, 4)[0], wanted, false), 0.6) << "the plain product has bands";
        const Samples out = process({{stage("tone", {{"gain", Amount{4}}})}}, in)[0];
        EXPECT_LT(stripe_sigma(out, wanted, false), 0.25);
        EXPECT_LT(rms_difference(out, wanted), 0.6);
    }
}

/// The brightness of the top quarter of each result, where nobody walks.
template <class Scene>
std::vector<double> sky_levels(const Settings& settings, Range range, int frames, Scene scene)
{
    Chain chain(device(), {{stage("tone", settings)}}, kStreet);
    std::vector<double> levels;
    for (int frame = 0; frame < frames; ++frame) {
        const Samples out = process(chain, noisy(scene(frame), {1}, frame), {.color = {.range = range}})[0];
        levels.push_back(mean(generate({kStreet.width, kStreet.height / 4}, out)) - black_of(range));
    }
    return levels;
}

/// Half the span, over the middle.
double swing(std::span<const double> levels)
{
    const auto [low, high] = std::ranges::minmax(levels);
    return (high - low) / (high + low);
}

/// From frame 20 on, someone who covers a quarter of the picture walks in and stays.
Picture with_walker(Picture picture, int frame, double level)
{
    const int right = std::min(8 * (frame - 20), 130);
    for (int y = 36; y < kStreet.height; ++y)
        for (int x = std::max(right - 66, 0); x < right; ++x)
            picture[0].at(x, y) = level;
    return picture;
}

TEST(Tone, AFlickerOfSixPerCentFallsUnderOne)
{
    for (const Range range : {Range::Limited, Range::Full})
        for (const double period : {2.0, 3.3, 8.0}) {
            const auto scene = [&](int frame) {
                return lit(with_walker(yard(kStreet), frame, 180),
                           1 + 0.06 * std::cos(6.2832 * frame / period), black_of(range));
            };
            const std::vector levels = sky_levels({{"deflicker", true}}, range, 40, scene);
            EXPECT_LT(swing(std::span(levels).subspan(16)), 0.01) << "period " << period;
        }
}

TEST(Tone, SomeoneWhoWalksInDoesNotMakeThePicturePump)
{
    for (const Range range : {Range::Limited, Range::Full})
        for (const double level : {3.0, 150.0}) {
            const double black = black_of(range);
            const Picture dark = lit(yard(kStreet), 0.3, black);
            const std::vector levels =
                sky_levels({{"gain", Amount{16}}, {"auto", true}, {"deflicker", true}}, range, 70,
                           [&](int frame) { return with_walker(dark, frame, black + level); });
            EXPECT_NEAR(levels.front(), 82, 15);
            EXPECT_LT(swing(levels), 0.01) << "a walker of " << level;
        }
}

TEST(Tone, TheAutomaticGainFollowsTheLightWithinItsLimits)
{
    const auto levels = [](double gain, double first, double then, int frames) {
        const Picture scene = yard(kStreet);
        return sky_levels({{"gain", Amount{gain}}, {"auto", true}}, Range::Limited, frames,
                          [&](int frame) { return lit(scene, frame < 2 ? first : then); });
    };
    const std::vector dusk = levels(8, 0.8, 0.3, 120);
    EXPECT_LT(dusk[2], 0.45 * dusk[0]) << "it moves slowly";
    EXPECT_NEAR(dusk.back(), dusk[0], 0.05 * dusk[0]);
    EXPECT_NEAR(levels(2, 0.3, 0, 1)[0], 2 * levels(1, 0.3, 0, 1)[0], 0.5);
    EXPECT_NEAR(levels(8, 2, 0, 1)[0], levels(1, 2, 0, 1)[0], 0.5);
}

TEST(Tone, ADenoiserAfterItDoesAsWellAsBeforeIt)
{
    const Picture clean = lit(yard(kStreet), 0.35);
    const Picture in = noisy(clean, {2.5}, 1);
    const StageConfig tone = stage("tone", {{"gain", Amount{4}}});
    const auto error = [&](const std::vector<StageConfig>& stages) {
        return rms_difference(process({stages, {.sigma = 2.5}}, in)[0], lit(clean, 4)[0]);
    };
    EXPECT_LT(error({tone, stage("dct")}), 1.1 * error({stage("dct"), tone}));
    EXPECT_LT(error({tone, stage("dct")}), 0.35 * error({tone}));
}

TEST(NightPreset, MakesADarkFlawedFlickeringClipBrightCleanAndSteady)
{
    constexpr Size kSize{320, 192};
    const Picture dark = lit(yard(kSize), 0.3);
    const Picture hot = hot_pixels(kSize, 40, kBilinear, {1, -0.2, 0.5}, 1);
    Chain chain(device(), load_config("night").chain, kSize);
    std::vector<double> levels;
    Picture out;
    for (int frame = 0; frame < 30; ++frame) {
        out = process(chain,
                      with_flaws(noisy(lit(dark, 1 + 0.06 * std::sin(1.3 * frame)), {4}, frame),
                                 {hot, stripes(kSize, false, 2, 1), stripes(kSize, true, 1, 2 + frame)}));
        levels.push_back(mean(out[0]) - 16);
    }
    EXPECT_LT(swing(std::span(levels).subspan(12)), 0.01);
    const Samples wanted = lit(dark, 4)[0];
    EXPECT_NEAR(mean(out[0]), mean(wanted), 2);
    // With the gain alone, the noise would be 16 and the columns 8.
    EXPECT_LT(rms_difference(out[0], wanted), 3.5);
    EXPECT_LT(stripe_sigma(out[0], wanted, false), 4 * 0.7);
}

} // namespace
} // namespace ungrain::test

// The stage `defects`: against its reference, and on scenes whose flaws are known.

#include <fmt/core.h>

#include "tests/kernels/flaws.h"
#include "tests/kernels/reference/night.h"

namespace ungrain::test {
namespace {

void expect_defects_match(const Settings& settings, Size size, int frames, unsigned seed, Tolerance tolerance)
{
    const StageConfig config = stage("defects", settings);
    const Storage storage = storage_for(seed);
    Chain chain(device(), {{config}, profile_of(uneven_noise())}, size);
    reference::Defects wanted;
    for (int frame = 0; frame < frames; ++frame) {
        const Picture scene = seed % 4 == 3 ? make_picture(size, Content::Scene, seed) : yard(size, frame);
        const Picture in = with_flaws(noisy(scene, {1.5}, frame),
                                      {hot_pixels(size, 14, kOneSample, {seed % 2 ? 1 : -0.6, 0, 0}, seed),
                                       hot_pixels(size, 22, kBilinear, {0.4, -0.2, 0.5}, seed + 1),
                                       stripes(size, false, 2, seed), stripes(size, true, 1.5, 9 + frame)});
        ASSERT_TRUE(is_near(
            process(chain, in, storage),
            wanted.next({in, config.params, storage.color, reference::draw_maps(in[0], uneven_noise())}),
            tolerance))
            << fmt::format("{} at {}x{}, seed {}, frame {}", describe(config.params), size.width, size.height,
                           seed, frame);
    }
}

/// The dither takes 1.
constexpr Tolerance kWithStripes{1.25, 0.004};

class DefectsKernels : public EverySchedule {};

TEST_P(DefectsKernels, SpecksMatchTheReference)
{
    unsigned seed = 0;
    for (const Size size :
         {Size{1090, 14}, Size{19, 71}, Size{131, 67}, Size{64, 64}, Size{5, 3}, Size{2, 2}}) {
        const Settings settings{
            {"rows", Amount{0}}, {"columns", Amount{0}}, {"threshold", Amount{6.0 + 2 * seed}}};
        expect_defects_match(settings, size, seed == 1 ? 14 : 3, seed, {0.6, 0.0005});
        ++seed;
    }
}

TEST_P(DefectsKernels, StripesMatchTheReference)
{
    expect_defects_match({{"threshold", Amount{0}}}, {131, 67}, 12, 0, kWithStripes);
    expect_defects_match({{"threshold", Amount{0}}, {"columns", Amount{0}}}, {1090, 33}, 2, 1, kWithStripes);
    expect_defects_match({{"columns", Amount{6}}, {"rows", Amount{32}}}, {70, 150}, 2, 2, kWithStripes);
}

TEST_P(DefectsKernels, SmallFramesMatchTheReference)
{
    expect_defects_match({}, {37, 35}, 2, 2, kWithStripes);
    expect_defects_match({}, {2, 2}, 2, 1, kWithStripes);
}

INSTANTIATE_FOR_EVERY_SCHEDULE(DefectsKernels);

constexpr Size kYard{320, 240};

std::vector<Picture> mended(const std::vector<Picture>& clip)
{
    Chain chain(device(), {{stage("defects")}}, clip[0][0].size);
    return process_clip(chain, clip);
}

/// The share of the defects' excess that is left, by least squares.
double share_left(const Samples& out, const Samples& clean, const Samples& excess)
{
    return mean(generate(out.size, [&](int x, int y) { return (out(x, y) - clean(x, y)) * excess(x, y); })) /
           mean(generate(out.size, [&](int x, int y) { return std::pow(excess(x, y), 2); }));
}

TEST(Defects, HotAndDeadPixelsKeepUnderATenthOfTheirExcess)
{
    struct Case {
        const char* name;
        Footprint footprint;
        std::array<double, 3> colour;
    };
    unsigned seed = 0;
    for (const Case& flaw : {Case{"hot", kOneSample, {1, 0, 0}},
                             {"dead", kOneSample, {-0.45, 0, 0}},
                             {"2x2", kTwoByTwo, {1, 0, 0}},
                             {"green", kBilinear, {1, -0.56, -0.71}},
                             {"red", kBilinear, {0.3, -0.17, 0.5}},
                             {"blue", kBilinear, {0.11, 0.5, -0.08}}})
        for (const auto& [sigma, speed] : {std::pair{0.0, 0.0}, {0.0, 2.0}, {3.0, 0.0}, {3.0, 2.0}}) {
            const Size size{200, 150};
            const Picture excess = hot_pixels(size, 24, flaw.footprint, flaw.colour, ++seed);
            std::vector<Picture> clip;
            for (int frame = 0; frame < 6; ++frame)
                clip.push_back(with_flaws(noisy(yard(size, speed * frame), {sigma}, frame), {excess}));
            const std::vector out = mended(clip);
            // In noise, faint defects show only in the mean of a few frames.
            for (int frame = sigma > 0 ? 4 : 0; frame < 6; ++frame)
                for (int i = 0; i < 3; ++i)
                    if (std::abs(flaw.colour[i]) > 0.4) {
                        EXPECT_LT(
                            std::abs(share_left(out[frame][i], yard(size, speed * frame)[i], excess[i])), 0.1)
                            << fmt::format("{} in {}, sigma {}, speed {}, frame {}", flaw.name, "YUV"[i],
                                           sigma, speed, frame);
                    }
        }
}

TEST(Defects, StripesOfSigmaTwoFallToSevenTenths)
{
    for (const auto& [sigma, speed] : {std::pair{0.0, 0.0}, {0.0, 3.0}, {4.0, 0.0}, {4.0, 3.0}}) {
        std::vector<Picture> sound;
        std::vector<Picture> clip;
        for (int frame = 0; frame < 6; ++frame) {
            sound.push_back(noisy(yard(kYard, speed * frame), {sigma}, frame));
            clip.push_back(
                with_flaws(sound.back(), {stripes(kYard, false, 2, 1), stripes(kYard, true, 2, 2 + frame)}));
        }
        const std::vector out = mended(clip);
        for (int frame = sigma > 0 ? 3 : 0; frame < 6; ++frame)
            for (const bool of_rows : {false, true}) {
                SCOPED_TRACE(
                    fmt::format("sigma {}, speed {}, frame {}, rows: {}", sigma, speed, frame, of_rows));
                EXPECT_GT(stripe_sigma(clip[frame][0], sound[frame][0], of_rows), 1.7);
                // A row of chroma has half the samples to average noise over, and no history.
                for (int i = 0; i < 3; ++i)
                    EXPECT_LT(stripe_sigma(out[frame][i], sound[frame][i], of_rows),
                              i && of_rows && sigma > 0 ? 1.1 : 0.7)
                        << "YUV"[i];
            }
    }
}

TEST(Defects, ColumnsThatASmoothPatchHasPassedStayCorrected)
{
    constexpr Size kSize{160, 96};
    const Picture cloth = noisy(flat_picture(kSize, 100), {14}, 1);
    std::vector<Picture> sound;
    std::vector<Picture> clip;
    for (int frame = 0; frame < 12; ++frame) {
        sound.push_back(grey_picture(
            kSize, [&](int x, int y) { return frame == 2 || frame == 3 ? 100 : cloth[0](x, y); }));
        clip.push_back(with_flaws(sound.back(), {stripes(kSize, false, 2, 1)}));
    }
    const std::vector out = mended(clip);
    EXPECT_GT(stripe_sigma(out[1][0], sound[1][0], false), 1);
    EXPECT_LT(stripe_sigma(out[11][0], sound[11][0], false), 0.7);
}

TEST(Defects, ALampPostStaysAmongStripesAndHotPixels)
{
    constexpr int kLeft = 150;
    for (const auto& [width, contrast, top] : {std::tuple{1, 25, 0}, {2, -25, 0}, {3, 80, 0}, {1, 40, 100}}) {
        const Picture scene = grey_picture(kYard, [&, w = width, c = contrast, t = top](int x, int y) {
            return 60 + (x >= kLeft && x < kLeft + w && y >= t ? c : 0);
        });
        const Picture hot = hot_pixels(kYard, 40, kOneSample, {1, 0, 0}, 1);
        std::vector<Picture> clip;
        for (int frame = 0; frame < 4; ++frame)
            clip.push_back(with_flaws(noisy(scene, {3}, frame), {stripes(kYard, false, 2, 1), hot}));
        const Samples out = mended(clip).back()[0];
        const Samples post = generate(kYard, [&](int x, int y) { return scene[0](x, y) - 60; });
        // Its own columns keep their offsets.
        const Samples striped = with_flaws(flat_picture(kYard, 60), {stripes(kYard, false, 2, 1)})[0];
        EXPECT_NEAR(share_left(out, striped, post), 1, 0.1) << width << " wide, contrast " << contrast;
    }
}

TEST(Defects, CleanFootageKeeps45Decibels)
{
    // In one frame this cloth's specks are like defects, but there is no sure one.
    const Picture cloth = noisy(landscape(kYard, 1), {12, 0.3}, 1);
    const Picture blinds =
        grey_picture(kYard, [](int x, int y) { return 80 + 40 * (x % 9 < 2) + 30 * (y % 7 < 3); });
    const std::vector<std::vector<Picture>> clips{
        {cloth, cloth, cloth},
        {blinds, blinds, blinds},
        {landscape(kYard, 2), landscape(kYard, 2, 1.5, 0.5), landscape(kYard, 2, 3, 1)},
        {make_picture(kYard, Content::Scene, 1), make_picture(kYard, Content::Scene, 2)}};
    for (const std::vector<Picture>& clip : clips) {
        const std::vector out = mended(clip);
        for (size_t frame = 0; frame < clip.size(); ++frame)
            for (int i = 0; i < 3; ++i)
                EXPECT_GT(psnr(out[frame][i], clip[frame][i]), 45)
                    << "YUV"[i] << " of frame " << frame << " in clip " << &clip - clips.data();
    }
}

TEST(Defects, ASmallLightThatMovesStays)
{
    std::vector<Picture> clip(24, flat_picture({96, 32}, 40));
    for (int frame = 16; frame < 24; ++frame)
        clip[frame][0].at(3 * frame, 16) = 180;
    EXPECT_TRUE(mended(clip) == clip);
}

} // namespace
} // namespace ungrain::test

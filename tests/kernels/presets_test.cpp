// What each preset does to footage, in the device's own schedule.

#include <cmath>
#include <map>

#include <fmt/core.h>

#include "settings/config.h"
#include "tests/kernels/harness.h"
#include "tests/kernels/pattern_clip.h"

namespace ungrain::test {
namespace {

constexpr Size kSize{320, 192};

/// `before` noisy frames of `old`, and then five of `now`.
std::vector<Picture> cut(int before, const Picture& old, double old_sigma, const Picture& now, double sigma)
{
    std::vector<Picture> clip(before + 5);
    for (int frame = 0; frame < before; ++frame)
        clip[frame] = noisy(old, {old_sigma}, frame);
    for (int frame = 0; frame < 5; ++frame)
        clip[before + frame] = noisy(now, {sigma}, 10 + frame);
    return clip;
}

Picture scaled(Picture picture, double factor)
{
    for (double& value : picture[0].values)
        value *= factor;
    return picture;
}

/// How much of `old` shows in `out`, which should be `now`: the least-squares weight.
double ghost_share(const Samples& out, const Samples& now, const Samples& old)
{
    const Samples product =
        generate(out.size, [&](int x, int y) { return (out(x, y) - now(x, y)) * (old(x, y) - now(x, y)); });
    return mean(product) / std::pow(rms_difference(old, now), 2);
}

class Preset : public testing::TestWithParam<const char*> {
protected:
    static Chain shipped() { return {device(), load_config(GetParam()).chain, kSize}; }
    /// Sharpening moves away from the clean picture on purpose.
    static Chain unsharpened()
    {
        return {device(), load_config(GetParam(), std::vector<std::string>{"edge.gain=0"}).chain, kSize};
    }
};

TEST_P(Preset, ReachesItsFloorsOnThePattern)
{
    struct Floor {
        double sigma, luma, chroma;
    };
    const std::map<std::string_view, std::vector<Floor>> floors{
        {"fast", {{4, 43.4, 47.3}, {10, 36.8, 40.9}, {20, 31.9, 36.0}}},
        {"default", {{4, 43.8, 48.2}, {10, 37.2, 41.9}, {20, 32.2, 37.1}}},
        {"quality", {{4, 43.9, 48.3}, {10, 37.4, 42.1}, {20, 32.4, 37.3}}},
        {"best", {{4, 44.7, 49.0}, {10, 38.2, 42.8}, {20, 33.2, 38.0}}},
    };
    constexpr int kFrames = 12;
    const std::vector clean = pattern_clip(kSize, kFrames);
    for (const Floor& floor : floors.at(GetParam())) {
        Chain chain = unsharpened();
        const std::vector out = process_clip(chain, pattern_clip(kSize, kFrames, floor.sigma));
        double luma = 0;
        double chroma = 0;
        for (int frame = 0; frame < kFrames; ++frame) {
            const auto score = [&](int i) { return psnr(out[frame][i], clean[frame][i]) / kFrames; };
            luma += score(0);
            chroma += (score(1) + score(2)) / 2;
        }
        EXPECT_GT(luma, floor.luma) << "sigma " << floor.sigma;
        EXPECT_GT(chroma, floor.chroma) << "sigma " << floor.sigma;
    }
}

TEST_P(Preset, AFaintMovingSquareLeavesNoTrail)
{
    constexpr int kSide = 32;
    constexpr int kSpeed = 8;
    constexpr int kTop = 75;
    constexpr int kRest = 8; // Frames before it starts, which fill the history with it.
    const auto left = [&](int frame) { return 21 + kSpeed * std::max(frame - kRest, 0); };
    Chain chain = shipped();
    Samples trails({20, 1});
    Samples contrasts = trails;
    std::vector<Picture> clip;
    for (int frame = 0; frame < kRest + 2 + trails.size.width; ++frame) {
        Picture clean = flat_picture(kSize, 100);
        for (int y = kTop; y < kTop + kSide; ++y)
            std::fill_n(&clean[0].at(left(frame), y), kSide, 120);
        clip.push_back(noisy(clean, {8}, frame));
    }
    const std::vector out = process_clip(chain, clip);
    for (int i = 0; i < trails.size.width; ++i) {
        const int frame = kRest + 2 + i;
        const auto excess = [&](int from, int width) {
            return mean(generate({width, kSide},
                                 [&](int x, int y) { return out[frame][0](from + x, kTop + y) - 100; }));
        };
        trails.at(i, 0) = excess(left(frame - 2), kSpeed);
        contrasts.at(i, 0) = excess(left(frame), kSide);
    }
    EXPECT_LT(mean(trails), 2);
    EXPECT_GT(mean(contrasts), 18);
}

TEST_P(Preset, NothingShowsThroughACut)
{
    const Picture old = landscape(kSize, 1);
    const Picture now = landscape(kSize, 2);
    Chain chain = shipped();
    // Smoothing by itself moves a picture towards any other, which is no ghost, so a twin cuts from a third
    // scene.
    Chain twin = shipped();
    constexpr int kBefore = 8;
    const std::vector clip = cut(kBefore, old, 8, now, 8);
    const std::vector result = process_clip(chain, clip);
    const std::vector twins = process_clip(twin, cut(kBefore, landscape(kSize, 3), 8, now, 8));
    for (size_t frame = kBefore; frame < clip.size(); ++frame) {
        const Picture& in = clip[frame];
        const Picture& out = result[frame];
        const Picture& innocent = twins[frame];
        for (int i = 0; i < 3; ++i)
            EXPECT_LT(ghost_share(out[i], now[i], old[i]) - ghost_share(innocent[i], now[i], old[i]), 0.01)
                << "YUV"[i] << " of frame " << frame;
        // An estimate that took the cut for noise would blur the new scene.
        EXPECT_LT(rms_difference(out[0], now[0]), 0.6 * rms_difference(in[0], now[0])) << "frame " << frame;
    }
    EXPECT_NEAR(mid_grey_sigma(chain.noise().luma), 8, 0.8);
    EXPECT_NEAR(mid_grey_sigma(chain.noise().chroma), 8, 0.8);
}

TEST_P(Preset, SettlesAfterAFourfoldStepInGainWhetherReportedOrNot)
{
    for (const bool reported : {true, false})
        for (const auto& [from, to] : {std::pair{1.0, 4.0}, std::pair{4.0, 1.0}}) {
            SCOPED_TRACE(fmt::format("from gain {} to {}, reported: {}", from, to, reported));
            const Picture old = scaled(landscape(kSize, 1), from / 4);
            const Picture now = scaled(landscape(kSize, 1), to / 4);
            constexpr int kBefore = 6;
            const std::vector clip = cut(kBefore, old, 2.5 * from, now, 2.5 * to);
            std::vector<FrameInfo> infos;
            if (reported) {
                infos.resize(kBefore, {.gain = from});
                infos.resize(clip.size(), {.gain = to});
            }
            Chain chain = shipped();
            const std::vector out = process_clip(chain, clip, infos);
            for (size_t frame = kBefore; frame < clip.size(); ++frame)
                EXPECT_LT(ghost_share(out[frame][0], now[0], old[0]), 0.005) << "frame " << frame;
            const auto bin = static_cast<size_t>(mean(now[0]) / 32);
            EXPECT_NEAR(chain.noise().luma.sigma[bin], 2.5 * to, 0.375 * to);
            EXPECT_NEAR(chain.noise().chroma.sigma[bin], 2.5 * to, 0.375 * to);
        }
}

TEST_P(Preset, AStillSceneDoesNotFlicker)
{
    const Picture clean = landscape(kSize, 1);
    Chain chain = shipped();
    std::vector<double> estimates;
    const auto check = [&](int frame, const Picture& out) {
        if (frame < 5)
            return;
        estimates.push_back(mid_grey_sigma(chain.noise().luma));
        for (int i = 0; i < 3; ++i)
            EXPECT_NEAR(mean(out[i]), mean(clean[i]), 0.15) << "YUV"[i] << " of frame " << frame;
    };
    const auto source = [&](int frame) { return noisy(clean, {8}, frame); };
    process_stream(chain, 40, source, check);
    const auto [least, most] = std::minmax_element(estimates.begin(), estimates.end());
    EXPECT_LT(*most / *least, 1.03);
}

TEST_P(Preset, CleanFootageKeepsItsTexture)
{
    // In one frame this texture cannot be told from noise.
    const Picture cloth = noisy(landscape(kSize, 1), {6}, 1);
    constexpr int kFrames = 6;
    std::vector<Picture> clip{cloth};
    for (int frame = 0; frame < kFrames; ++frame)
        clip.push_back(noisy(cloth, {0.5}, 10 + frame));
    const std::vector clean = pattern_clip(kSize, kFrames);
    Chain first = unsharpened();
    Chain second = unsharpened();
    const std::vector still = process_clip(first, clip);
    const std::vector moving = process_clip(second, clean);
    for (int frame = 0; frame < kFrames; ++frame) {
        EXPECT_GT(psnr(still[frame + 1][0], cloth[0]), 48) << "frame " << frame;
        EXPECT_GT(psnr(moving[frame][0], clean[frame][0]), 48) << "frame " << frame;
    }
}

TEST_P(Preset, GivesTheSameBytesRunAfterRun)
{
    const std::vector clip = pattern_clip(kSize, 5, 8);
    const auto run = [&](Chain& chain) { return process_clip(chain, clip); };
    Chain first = shipped();
    Chain second = shipped();
    Chain warm = shipped();
    warm.warm_up();
    const std::vector usual = run(first);
    EXPECT_TRUE(run(second) == usual);
    EXPECT_TRUE(run(warm) == usual) << "after warm_up()";
    first.reset();
    EXPECT_TRUE(run(first) == usual) << "after reset()";
}

/// Luma and chroma of a few frames of the pattern, after a chain.
std::array<double, 2> score(const std::string& chain, double sigma)
{
    const std::vector<std::string> settings(chain == "classic" ? 1 : 0, "edge.gain=0");
    Chain built(device(), parse_config("chain: " + chain, "test", settings).chain, kSize);
    const Picture out = process_clip(built, pattern_clip(kSize, 3, sigma)).back();
    const Picture clean = pattern_clip(kSize, 3).back();
    return {psnr(out[0], clean[0]), (psnr(out[1], clean[1]) + psnr(out[2], clean[2])) / 2};
}

TEST(OmittedStrengths, ImproveThePictureFromLightToHeavyNoise)
{
    for (const double sigma : {4.0, 10.0, 20.0}) {
        const auto input = score("[]", sigma);
        for (const char* chain :
             {"[wavelet]", "[bilateral]", "[nlmeans]", "[wavelet, bilateral, nlmeans]", "classic"}) {
            const auto result = score(chain, sigma);
            EXPECT_GT(result[0], input[0] + 0.3) << chain << " at sigma " << sigma;
            EXPECT_GT(result[1], input[1] + 0.3) << chain << " at sigma " << sigma;
        }
    }
}

TEST(OmittedStrengths, LeaveACleanPictureAlone)
{
    for (const char* chain : {"[wavelet, bilateral, nlmeans]", "classic"})
        EXPECT_GT(score(chain, 0)[0], 45) << chain;
}

TEST(OmittedStrengths, SharpenNoGrainAtAnyLevel)
{
    for (const double sigma : {2.0, 8.0, 20.0}) {
        const Picture in = noisy(flat_picture(kSize, 128), {sigma}, 1);
        EXPECT_LT(rms_difference(process({{stage("edge")}}, in)[0], in[0]), 0.1 * sigma) << sigma;
    }
}

INSTANTIATE_TEST_SUITE_P(, Preset, testing::Values("fast", "default", "quality", "best"),
                         [](const auto& test) { return std::string(test.param); });

} // namespace
} // namespace ungrain::test

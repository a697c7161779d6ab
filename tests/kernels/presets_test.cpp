// What each preset does to footage, in the device's own schedule.

#include <cmath>
#include <map>

#include <fmt/core.h>

#include "media/metrics/samples.h"
#include "media/pattern/pattern.h"
#include "settings/config.h"
#include "tests/kernels/harness.h"

namespace ungrain::test {
namespace {

constexpr Size kSize{320, 192};

Picture render(const Pattern& pattern, int frame, double sigma)
{
    const Layout layout = Layout::packed(PixelFormat::I420, kSize);
    std::vector<uint8_t> bytes(layout.bytes());
    pattern.render(frame, sigma, layout, bytes);
    const HostPicture planes = host_picture(layout, bytes);
    Picture picture;
    for (int i = 0; i < 3; ++i)
        picture[i] = generate(planes[i].size, [&](int x, int y) { return planes[i].at(x, y); });
    return picture;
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
        {"fast", {{4, 42.1, 47.5}, {10, 35.3, 40.9}, {20, 30.4, 35.9}}},
        {"default", {{4, 42.1, 47.5}, {10, 35.8, 41.3}, {20, 30.9, 36.3}}},
        {"quality", {{4, 42.3, 47.6}, {10, 36.1, 41.5}, {20, 31.3, 36.6}}},
    };
    constexpr int kFrames = 12;
    const Pattern pattern(kSize);
    for (const Floor& floor : floors.at(GetParam())) {
        Chain chain = unsharpened();
        double luma = 0;
        double chroma = 0;
        for (int frame = 0; frame < kFrames; ++frame) {
            const Picture clean = render(pattern, frame, 0);
            const Picture out = process(chain, render(pattern, frame, floor.sigma));
            luma += psnr(out[0], clean[0]) / kFrames;
            chroma += (psnr(out[1], clean[1]) + psnr(out[2], clean[2])) / (2 * kFrames);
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
    for (int frame = 0; frame < kRest + 2 + trails.size.width; ++frame) {
        Picture clean = flat_picture(kSize, 100);
        for (int y = kTop; y < kTop + kSide; ++y)
            std::fill_n(&clean[0].at(left(frame), y), kSide, 120);
        const Samples out = process(chain, noisy(clean, {8}, frame))[0];
        const auto excess = [&](int from, int width) {
            return mean(
                generate({width, kSide}, [&](int x, int y) { return out(from + x, kTop + y) - 100; }));
        };
        if (frame >= kRest + 2) {
            trails.at(frame - kRest - 2, 0) = excess(left(frame - 2), kSpeed);
            contrasts.at(frame - kRest - 2, 0) = excess(left(frame), kSide);
        }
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
    for (int frame = 0; frame < 8; ++frame) {
        process(chain, noisy(old, {8}, frame));
        process(twin, noisy(landscape(kSize, 3), {8}, frame));
    }
    for (int frame = 0; frame < 5; ++frame) {
        const Picture in = noisy(now, {8}, 10 + frame);
        const Picture out = process(chain, in);
        const Picture innocent = process(twin, in);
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
            const auto info = [&](double gain) {
                return FrameInfo{.gain = reported ? std::optional(gain) : std::nullopt};
            };
            Chain chain = shipped();
            for (int frame = 0; frame < 6; ++frame)
                process(chain, noisy(old, {2.5 * from}, frame), {}, info(from));
            for (int frame = 0; frame < 5; ++frame) {
                const Picture out = process(chain, noisy(now, {2.5 * to}, 10 + frame), {}, info(to));
                EXPECT_LT(ghost_share(out[0], now[0], old[0]), 0.005) << "frame " << frame;
            }
            const auto bin = static_cast<size_t>(mean(now[0]) / 32);
            EXPECT_NEAR(chain.noise().luma.sigma[bin], 2.5 * to, 0.25 * to);
            EXPECT_NEAR(chain.noise().chroma.sigma[bin], 2.5 * to, 0.25 * to);
        }
}

TEST_P(Preset, AStillSceneDoesNotFlicker)
{
    const Picture clean = landscape(kSize, 1);
    Chain chain = shipped();
    std::vector<double> estimates;
    for (int frame = 0; frame < 40; ++frame) {
        const Picture out = process(chain, noisy(clean, {8}, frame));
        if (frame < 5)
            continue;
        estimates.push_back(mid_grey_sigma(chain.noise().luma));
        for (int i = 0; i < 3; ++i)
            ASSERT_NEAR(mean(out[i]), mean(clean[i]), 0.15) << "YUV"[i] << " of frame " << frame;
    }
    const auto [least, most] = std::minmax_element(estimates.begin(), estimates.end());
    EXPECT_LT(*most / *least, 1.03);
}

TEST_P(Preset, CleanFootageKeepsItsTexture)
{
    // In one frame this texture cannot be told from noise.
    const Picture cloth = noisy(landscape(kSize, 1), {6}, 1);
    const Pattern pattern(kSize);
    Chain still = unsharpened();
    Chain moving = unsharpened();
    process(still, cloth);
    for (int frame = 0; frame < 6; ++frame) {
        EXPECT_GT(psnr(process(still, noisy(cloth, {0.5}, 10 + frame))[0], cloth[0]), 48)
            << "frame " << frame;
        const Picture clean = render(pattern, frame, 0);
        EXPECT_GT(psnr(process(moving, clean)[0], clean[0]), 48) << "frame " << frame;
    }
}

TEST_P(Preset, GivesTheSameBytesRunAfterRun)
{
    const Pattern pattern(kSize);
    const auto run = [&](Chain& chain) {
        std::vector<Picture> frames;
        for (int frame = 0; frame < 5; ++frame)
            frames.push_back(process(chain, render(pattern, frame, 8)));
        return frames;
    };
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
    const Pattern pattern(kSize);
    const std::vector<std::string> settings(chain == "classic" ? 1 : 0, "edge.gain=0");
    Chain built(device(), parse_config("chain: " + chain, "test", settings).chain, kSize);
    Picture out;
    for (int frame = 0; frame < 3; ++frame)
        out = process(built, render(pattern, frame, sigma));
    const Picture clean = render(pattern, 2, 0);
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

INSTANTIATE_TEST_SUITE_P(, Preset, testing::Values("fast", "default", "quality"),
                         [](const auto& test) { return std::string(test.param); });

} // namespace
} // namespace ungrain::test

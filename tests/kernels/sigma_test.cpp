// Whether a sigma is what it claims to be: measured, configured by gain, and after a stage.

#include <cmath>

#include <fmt/core.h>

#include "isp/noise/model.h"
#include "tests/kernels/harness.h"
#include "tests/kernels/reference/noise.h"

namespace ungrain::test {
namespace {

constexpr Size kSize{320, 192};

Chain measuring_chain()
{
    return {device(), {{stage("edge", {{"threshold", sigmas(20)}})}}, kSize};
}

/// The meter allows for noise that an encoder repeats and for a scene that shimmers, so it is not exact.
double allowance(double sigma)
{
    return std::max(0.15 * sigma, 0.6);
}

void expect_sigma(const Chain& chain, double sigma)
{
    EXPECT_NEAR(mid_grey_sigma(chain.noise().luma), sigma, allowance(sigma)) << "luma";
    EXPECT_NEAR(mid_grey_sigma(chain.noise().chroma), sigma, allowance(sigma)) << "chroma";
}

TEST(MeasuredSigma, IsRightForWhiteAndCorrelatedNoise)
{
    for (const double neighbour : {0.0, 0.15, 0.3})
        for (const double sigma : {2, 6, 20}) {
            SCOPED_TRACE(fmt::format("sigma {}, neighbours at {}", sigma, neighbour));
            Chain chain = measuring_chain();
            for (int frame = 0; frame < 4; ++frame)
                process(chain, noisy(landscape(kSize, 1), {sigma, neighbour}, frame));
            expect_sigma(chain, sigma);
        }
}

TEST(MeasuredSigma, IsRightFromTheFirstFrameOfAPlainScene)
{
    Chain chain = measuring_chain();
    process(chain, noisy(flat_picture(kSize, 120), {6}, 1));
    expect_sigma(chain, 6);
}

TEST(MeasuredSigma, FollowsTheBrightness)
{
    Picture ramp = flat_picture(kSize, 128);
    // It stops short of white, where clipping would take noise away.
    ramp[0] = generate(kSize, [](int x, int /*y*/) { return 244.0 * x / kSize.width; });
    const Grain grain{4, 0, [](double luma) { return std::sqrt(0.2 + luma / 160); }};
    Chain chain = measuring_chain();
    for (int frame = 0; frame < 12; ++frame)
        process(chain, noisy(ramp, grain, frame));
    for (int bin = 0; bin < 8; ++bin) {
        const double sigma = grain.sigma * grain.by_brightness(16 + 32 * bin);
        EXPECT_NEAR(chain.noise().luma.sigma[bin], sigma, allowance(sigma)) << "bin " << bin;
        EXPECT_NEAR(chain.noise().chroma.sigma[bin], sigma, allowance(sigma)) << "bin " << bin;
    }
}

TEST(MeasuredSigma, FollowsAStepWithinFiveFrames)
{
    Chain chain = measuring_chain();
    unsigned seed = 0;
    for (const double sigma : {3, 12, 9, 2}) {
        for (int frame = 0; frame < 5; ++frame)
            process(chain, noisy(landscape(kSize, 1), {sigma}, ++seed));
        expect_sigma(chain, sigma);
    }
}

TEST(MeasuredSigma, IgnoresBlackBarsAndABurntOutSky)
{
    Chain chain = measuring_chain();
    for (int frame = 0; frame < 4; ++frame) {
        Picture picture = noisy(landscape(kSize, 1), {8}, frame);
        for (int i = 0; i < 3; ++i)
            picture[i] = generate(picture[i].size, [&](int x, int y) {
                const int scale = i ? 2 : 1;
                const bool bar =
                    scale * x < 44 || scale * x >= kSize.width - 44 || scale * y >= kSize.height - 26;
                const bool sky = scale * y < 70;
                return !bar && !sky ? picture[i](x, y) : i ? 128 : bar ? 16 : 255;
            });
        process(chain, picture);
    }
    expect_sigma(chain, 8);
    // What is dark or bright but not clipped takes its sigma from these.
    EXPECT_GT(chain.noise().luma.sigma.front(), 4);
    EXPECT_GT(chain.noise().luma.sigma.back(), 4);
}

TEST(ConfiguredSigma, OverrulesTheMeter)
{
    // The true noise is stronger than any that is configured, and differs by place.
    const Grain grain{.sigma = 12, .by_place = [](int x, int /*y*/) { return 1 + 1.0 * x / kSize.width; }};
    const std::vector clip{noisy(landscape(kSize, 1), grain, 0), noisy(landscape(kSize, 1), grain, 1)};
    PlaneNoise white;
    white.sigma.fill(4);
    for (const char* name : {"temporal", "dct"}) {
        const auto run = [&](const StageConfig& config, const NoiseConfig& noise) {
            Chain chain(device(), {{config}, noise}, kSize);
            return process_clip(chain, clip).back();
        };
        const Picture wanted = run(stage(name, {{"luma", Amount{4}}, {"chroma", Amount{4}}}), {});
        EXPECT_TRUE(is_near(run(stage(name), {.sigma = 4}), wanted, {1})) << name;
        EXPECT_TRUE(is_near(run(stage(name), profile_of({white, white})), wanted, {1})) << name;
        EXPECT_FALSE(is_near(run(stage(name), {}), wanted, {1})) << name;
    }
}

TEST(Gain, ACurveFollowsIt)
{
    const Picture picture = make_picture({70, 40}, Content::Scene, 1);
    const Amount curve{.value = 4, .by_gain = {{1, 4}, {5, 12}, {9, 0}}};
    Chain chain(device(), {{stage("dct", {{"luma", curve}, {"chroma", Amount{0}}})}}, picture[0].size);
    for (const auto& [gain, strength] : std::vector<std::pair<std::optional<double>, double>>{
             {3, 8}, {std::nullopt, 4}, {0.5, 4}, {16, 0}, {5, 12}}) {
        const Picture wanted =
            process({{stage("dct", {{"luma", Amount{strength}}, {"chroma", Amount{0}}})}}, picture);
        EXPECT_TRUE(process(chain, picture, {}, {.gain = gain}) == wanted) << "gain " << gain.value_or(-1);
    }
}

TEST(Gain, AProfileFollowsIt)
{
    const auto white = [](float sigma) {
        PlaneNoise plane;
        plane.sigma.fill(sigma);
        return FrameNoise{plane, plane};
    };
    const Picture picture = make_picture({70, 40}, Content::Scene, 1);
    Chain chain(device(), {{stage("dct")}, {.profile = {{1, white(2)}, {9, white(10)}}}}, picture[0].size);
    for (const auto& [gain, sigma] :
         std::vector<std::pair<std::optional<double>, float>>{{5, 6}, {std::nullopt, 2}, {16, 10}}) {
        const Picture out = process(chain, picture, {}, {.gain = gain});
        EXPECT_TRUE(chain.noise() == white(sigma)) << "gain " << gain.value_or(-1);
        EXPECT_TRUE(out == process({{stage("dct")}, {.sigma = sigma}}, picture))
            << "gain " << gain.value_or(-1);
    }
}

/// The RMS of the noise in one plane, as the model has it.
double claimed(const Noise& noise, bool chroma)
{
    FrameNoise bands;
    noise.bands->read({reinterpret_cast<uint8_t*>(&bands), sizeof bands});
    const MapLayout layout = map_layout(chroma ? noise.size.half() : noise.size);
    const Samples map =
        read_shorts(chroma ? *noise.chroma_map : *noise.luma_map, {layout.cols, layout.rows}, layout.pitch);
    return mean(map) / 64 * reference::Field{chroma ? bands.chroma : bands.luma, {}}.overall();
}

/// Compares what a stage says it leaves of white noise with what it does leave.
void expect_honest(const StageConfig& config, int frames = 1)
{
    constexpr double kSigma = 10;
    const Picture flat = flat_picture(kSize, 128);
    NoiseModel model(device().queue(), {.sigma = kSigma}, kSize);
    const std::unique_ptr<Stage> stage = config.type->make(device().queue(), config.params, kSize);
    DeviceFrame in(kSize);
    DeviceFrame out(kSize);
    Noise noise = model.unused();
    for (int frame = 0; frame < frames; ++frame) {
        in.write(noisy(flat, {kSigma}, frame));
        noise = model.describe(device().queue(), in.frame());
        stage->enqueue({device().queue(), config.params, {true, true}, in.frame(), out.frame(), noise});
    }
    noise = model.pass_on(device().queue(), noise, stage->effect(config.params));
    const Picture left = out.read();
    for (const int plane : {0, 1}) {
        const double claim = claimed(noise, plane == 1);
        const double truth = rms_difference(left[plane], flat[plane]);
        EXPECT_LT(std::max(claim / truth, truth / claim), 1.35)
            << fmt::format("{}{} claims {:.2f} in {} and leaves {:.2f}", config.id, describe(config.params),
                           claim, "YU"[plane], truth);
    }
}

TEST(SigmaLeft, IsAboutWhatEachSpatialStageClaims)
{
    const std::vector<std::pair<const char*, Settings>> builds{
        {"wavelet", {}},
        {"wavelet", {{"levels", 3}}},
        {"wavelet", {{"levels", 2}}},
        {"wavelet", {{"levels", 1}}},
        {"bilateral", {}},
        {"bilateral", {{"radius", 1}}},
        {"nlmeans", {}},
        {"nlmeans", {{"floor", Amount{2}}}},
        {"nlmeans", {{"patch", 1}, {"search", 1}}},
        {"dct", {}},
        {"dct", {{"luma_levels", 1}, {"chroma_levels", 2}, {"effort", 1}}},
    };
    for (const auto& [name, settings] : builds)
        for (const double strength : {0.3, 0.5, 0.7, 1.0, 1.5, 3.0}) {
            StageConfig config = stage(name, settings);
            config.params.set("luma", sigmas(strength));
            config.params.set("chroma", sigmas(strength));
            expect_honest(config);
        }
}

TEST(SigmaLeft, IsAboutWhatTheTemporalStageClaims)
{
    for (const auto& [motion, effort] : {std::pair{"none", 1}, {"blocks", 2}, {"blocks", 3}})
        for (const int frames : {1, 2, 5, 25})
            expect_honest(stage("temporal", {{"motion", std::string(motion)}, {"effort", effort}}), frames);
}

} // namespace
} // namespace ungrain::test

// The noise model's kernels, in every schedule, against their scalar references.

#include "tests/kernels/reference/noise.h"

#include <fmt/core.h>

#include "isp/noise/model.h"
#include "tests/kernels/harness.h"
#include "tests/kernels/reference/noise_meter.h"

namespace ungrain::test {
namespace {

void expect_near(const FrameNoise& got, const FrameNoise& wanted, double share)
{
    for (const auto plane : {&FrameNoise::luma, &FrameNoise::chroma})
        for (const auto values : {&PlaneNoise::sigma, &PlaneNoise::bands})
            for (size_t i = 0; i < 8; ++i)
                ASSERT_NEAR((got.*plane.*values)[i], (wanted.*plane.*values)[i],
                            share * (wanted.*plane.*values)[i])
                    << (plane == &FrameNoise::luma ? "luma" : "chroma")
                    << (values == &PlaneNoise::sigma ? " sigma " : " band ") << i;
}

void expect_maps_near(const Noise& got, const reference::Fields& wanted, double share)
{
    const auto expect_map = [&](const Buffer& map, Size plane, const Samples& sigma) {
        const MapLayout layout = map_layout(plane);
        const Samples values = read_shorts(map, {layout.cols, layout.rows}, layout.pitch);
        for (int y = 0; y < layout.rows; ++y)
            for (int x = 0; x < layout.cols; ++x)
                ASSERT_NEAR(values(x, y), 64 * sigma(x, y), 1 + share * 64 * sigma(x, y))
                    << fmt::format("cell ({}, {}) of {}x{}", x, y, plane.width, plane.height);
    };
    expect_map(*got.luma_map, got.size, wanted.luma.map);
    expect_map(*got.chroma_map, got.size.half(), wanted.chroma.map);
}

/// The noise creeps, a frame is repeated, and the noise jumps. It is stronger on the right, and a black bar
/// covers the top. Then the same again after a reset, for each further round.
void expect_estimates_match(Size size, unsigned seed, int rounds = 1)
{
    constexpr double kShare = 0.001;
    NoiseModel model(device().queue(), {}, size);
    DeviceFrame frame(size, storage_for(seed).in, storage_for(seed).padding);
    const Picture clean = landscape(size, seed);
    for (int round = 0; round < rounds; ++round) {
        reference::NoiseMeter luma(size, false);
        reference::NoiseMeter chroma(size, true);
        for (const double sigma : {4.0, 4.1, 4.4, 4.4, 4.9, 11.0}) {
            SCOPED_TRACE(fmt::format("sigma {} at {}x{}, seed {}, round {}", sigma, size.width, size.height,
                                     seed, round));
            const Grain grain{sigma, 0.1 * (seed % 3), [](double level) { return 0.6 + level / 300; },
                              [&](int x, int /*y*/) { return 0.7 + 0.8 * x / size.width; }};
            Picture picture = noisy(clean, grain, seed + static_cast<unsigned>(100 * sigma));
            std::fill_n(picture[0].values.begin(), size.height / 5 * size.width, 16);
            frame.write(picture);
            const Noise noise = model.describe(device().queue(), frame.frame());
            luma.measure(picture);
            chroma.measure(picture);
            const FrameNoise wanted{luma.noise(), chroma.noise()};
            expect_near(model.read(), wanted, kShare);
            expect_maps_near(
                noise, reference::draw_maps(picture[0], wanted, {luma.factors(), chroma.factors()}), kShare);
        }
        model.reset();
    }
}

void expect_maps_match(Size size, Content content, unsigned seed)
{
    SCOPED_TRACE(fmt::format("seed {}", seed));
    const Picture picture = make_picture(size, content, seed);
    DeviceFrame frame(size, PixelFormat::Nv12, storage_for(seed).padding);
    frame.write(picture);
    NoiseModel model(device().queue(), profile_of(uneven_noise()), size);
    expect_maps_near(model.describe(device().queue(), frame.frame()),
                     reference::draw_maps(picture[0], uneven_noise()), 0);
}

class NoiseKernels : public EverySchedule {};

TEST_P(NoiseKernels, TheEstimateMatchesItsReference)
{
    unsigned seed = 0;
    // The first has more blocks than are measured, and the last none.
    for (const Size size : {Size{451, 301}, Size{160, 96}, Size{67, 35}, Size{300, 9}, Size{2, 2}})
        expect_estimates_match(size, ++seed);
    expect_estimates_match({67, 35}, ++seed, 2);
}

TEST_P(NoiseKernels, TheMapsMatchTheirReference)
{
    unsigned seed = 0;
    for (const Size size : {Size{2059, 11}, Size{67, 35}, Size{128, 32}, Size{9, 77}, Size{2, 2}})
        for (const Content content : {Content::Scene, Content::Static, Content::Stars, Content::Flat})
            expect_maps_match(size, content, ++seed);
}

TEST_P(NoiseKernels, SmallFramesMatchTheReferences)
{
    expect_estimates_match({35, 17}, 1);
    expect_estimates_match({2, 2}, 2);
    expect_maps_match({19, 17}, Content::Scene, 1);
}

TEST_P(NoiseKernels, SmallAndLargeReductionsArePassedOnInTurn)
{
    constexpr Size kSize{2, 2};
    DeviceFrame frame(kSize);
    NoiseModel model(device().queue(), profile_of(uneven_noise()), kSize);
    Noise noise = model.describe(device().queue(), frame.frame());
    FrameNoise wanted = uneven_noise();
    for (const Amount& strength : {sigmas(0.2), Amount{6}, Amount{0}, sigmas(1), Amount{255}}) {
        SCOPED_TRACE(strength.value);
        const NoiseEffect effect{reduction_of_mean(strength, 1.2F, 3), reduction_of_mean(strength, 0.6F, 7)};
        noise = model.pass_on(device().queue(), noise, effect);
        wanted = {reference::pass_on(wanted.luma, effect.luma),
                  reference::pass_on(wanted.chroma, effect.chroma)};
        FrameNoise got;
        noise.bands->read({reinterpret_cast<uint8_t*>(&got), sizeof got});
        device().finish();
        expect_near(got, wanted, 0.002);
    }
    EXPECT_TRUE(model.read() == uneven_noise()) << "the input's description has changed";
}

INSTANTIATE_FOR_EVERY_SCHEDULE(NoiseKernels);

} // namespace
} // namespace ungrain::test

// The noise model's kernels, in every schedule, against their scalar references.

#include "tests/kernels/reference/noise.h"

#include <fmt/core.h>

#include "isp/noise/model.h"
#include "tests/kernels/harness.h"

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

/// The noise creeps, a frame is repeated, and the noise jumps. A black bar covers the top.
void expect_estimates_match(Size size, unsigned seed)
{
    Chain chain(device(), {{stage("edge", {{"threshold", sigmas(20)}})}}, size);
    reference::NoiseMeter meter;
    const Picture clean = landscape(size, seed);
    for (const double sigma : {4.0, 4.1, 4.4, 4.4, 11.0}) {
        SCOPED_TRACE(fmt::format("sigma {} at {}x{}, seed {}", sigma, size.width, size.height, seed));
        const Grain grain{sigma, 0.1 * (seed % 3), [](double luma) { return 0.6 + luma / 300; }};
        Picture picture = noisy(clean, grain, seed + static_cast<unsigned>(100 * sigma));
        std::fill_n(picture[0].values.begin(), size.height / 5 * size.width, 16);
        process(chain, picture, storage_for(seed));
        expect_near(chain.noise(), meter.measure(picture), 0.01);
    }
}

void expect_maps_match(Size size, Content content, unsigned seed)
{
    const Picture picture = make_picture(size, content, seed);
    DeviceFrame frame(size, PixelFormat::Nv12, storage_for(seed).padding);
    frame.write(picture);
    NoiseModel model(device().queue(), profile_of(uneven_noise()), size);
    const Noise noise = model.describe(device().queue(), frame.frame());
    const auto expect_map = [&](const Buffer& map, Size plane, const Samples& wanted) {
        const MapLayout layout = map_layout(plane);
        const Samples got = read_shorts(map, {layout.cols, layout.rows}, layout.pitch);
        for (int y = 0; y < layout.rows; ++y)
            for (int x = 0; x < layout.cols; ++x)
                ASSERT_NEAR(got(x, y), 64 * wanted(x, y), 1)
                    << fmt::format("cell ({}, {}) of {}x{}, seed {}", x, y, plane.width, plane.height, seed);
    };
    const reference::Fields wanted = reference::draw_maps(picture[0], uneven_noise());
    expect_map(*noise.luma_map, size, wanted.luma.map);
    expect_map(*noise.chroma_map, size.half(), wanted.chroma.map);
}

class NoiseKernels : public EverySchedule {};

TEST_P(NoiseKernels, TheEstimateMatchesItsReference)
{
    unsigned seed = 0;
    // The first has more blocks than are measured, and the last none.
    for (const Size size : {Size{451, 301}, Size{160, 96}, Size{67, 35}, Size{300, 9}, Size{2, 2}})
        expect_estimates_match(size, ++seed);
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
    expect_estimates_match({19, 17}, 1);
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

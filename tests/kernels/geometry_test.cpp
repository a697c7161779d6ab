#include <cmath>
#include <numbers>
#include <random>

#include <gmock/gmock.h>

#include "tests/kernels/harness.h"
#include "tests/kernels/reference/reference.h"

namespace ungrain::test {
namespace {

constexpr std::array kSitings{Siting::Center, Siting::Left, Siting::TopLeft};
constexpr std::array kTurns{"0", "90", "180", "270"};
constexpr std::array kFlips{"none", "horizontal", "vertical"};

Picture transform(const StageConfig& config, const Picture& picture, Siting siting = Siting::Center,
                  const Storage& storage = {})
{
    Chain chain(device(), {{config}}, picture[0].size);
    DeviceFrame in(chain.size(), storage.in, storage.padding);
    DeviceFrame out(chain.output_size(), storage.out, storage.padding);
    in.frame().siting = siting;
    in.write(picture);
    chain.enqueue(in.frame(), out.frame());
    return out.read();
}

Picture scale(const Picture& picture, Size size, Siting siting = Siting::Center)
{
    return transform(stage("geometry", {{"size", size}}), picture, siting);
}

/// Crops, turns, flips and scales at random, by no more than one pass does.
void expect_random_match(Size input, unsigned seed)
{
    std::mt19937 random(seed);
    const auto from_to = [&](int low, int high) {
        return low + static_cast<int>(random() % (high - low + 1));
    };
    const Size part{from_to(2, input.width), from_to(2, input.height)};
    StageConfig config =
        stage("geometry", {{"rotate", std::string(kTurns[random() % 4])}, {"flip", kFlips[random() % 3]}});
    if (seed % 3 != 0)
        config.params.set("crop", Rectangle{from_to(0, input.width - part.width),
                                            from_to(0, input.height - part.height), part});
    const auto side = [&](int of) { return std::max(2, divide_up(of * from_to(1, 6), from_to(3, 16))); };
    if (const Size turned = ChainConfig{{config}}.output_size(input); seed % 5 != 0)
        config.params.set("size", Size{side(turned.width), side(turned.height)});

    const Picture picture = make_picture(input, seed % 2 == 0 ? Content::Static : Content::Scene, seed);
    const Siting siting = kSitings[random() % 3];
    EXPECT_TRUE(is_near(transform(config, picture, siting, storage_for(random())),
                        reference::geometry(picture, config.params, siting), {0.75}))
        << "seed " << seed << describe(config.params);
}

class Transform : public EverySchedule {};

TEST_P(Transform, MatchesTheReference)
{
    const std::array<Size, 4> sizes{{{1030, 21}, {37, 150}, {128, 64}, {67, 35}}};
    for (unsigned seed = 0; seed < 60; ++seed)
        expect_random_match(sizes[seed % 4], seed);
}

// Small enough for Oclgrind, which checks every access.
TEST_P(Transform, SmallFramesMatchTheReference)
{
    const std::array<Size, 4> sizes{{{2, 2}, {37, 9}, {64, 4}, {131, 6}}};
    for (unsigned seed = 0; seed < 16; ++seed)
        expect_random_match(sizes[seed % 4], seed);
}

TEST_P(Transform, CropsTurnsAndFlipsAreExact)
{
    const Picture picture = make_picture({541, 91}, Content::Static, 1);
    unsigned seed = 0;
    for (const Rectangle crop : {Rectangle{6, 4, {522, 70}}, Rectangle{5, 3, {521, 69}}})
        for (int quarters = 0; quarters < 4; ++quarters)
            for (const std::string flip : kFlips) {
                const StageConfig config =
                    stage("geometry", {{"crop", crop}, {"rotate", kTurns[quarters]}, {"flip", flip}});
                ++seed;
                const Picture got = transform(config, picture, kSitings[seed / 3 % 3], storage_for(seed));
                // At an odd offset, chroma has to be interpolated.
                for (int i = 0; i < (crop.x % 2 == 0 ? 3 : 1); ++i) {
                    const int pitch = i == 0 ? 1 : 2;
                    Samples plane = generate(i == 0 ? crop.size : crop.size.half(), [&](int x, int y) {
                        return picture[i](crop.x / pitch + x, crop.y / pitch + y);
                    });
                    for (int turn = 0; turn < quarters; ++turn)
                        plane = generate({plane.size.height, plane.size.width},
                                         [&](int x, int y) { return plane(y, plane.size.height - 1 - x); });
                    plane = generate(plane.size, [&](int x, int y) {
                        return plane(flip == "horizontal" ? plane.size.width - 1 - x : x,
                                     flip == "vertical" ? plane.size.height - 1 - y : y);
                    });
                    EXPECT_TRUE(got[i] == plane) << "plane " << i << describe(config.params);
                }
            }
}

TEST_P(Transform, AnyRatioKeepsAFlatPictureAndTheLargestOfOnePassMatchesTheReference)
{
    for (const double level : {0, 1, 77, 255})
        for (const Size size : {Size{2, 2}, Size{65, 3}, Size{7, 90}, Size{2100, 41}})
            EXPECT_TRUE(scale(flat_picture({1040, 40}, level), size) == flat_picture(size, level))
                << level << " at width " << size.width;

    const Picture picture = make_picture({1040, 48}, Content::Static, 2);
    const StageConfig config = stage("geometry", {{"size", Size{65, 3}}, {"flip", "horizontal"}});
    EXPECT_TRUE(is_near(transform(config, picture), reference::geometry(picture, config.params, {}), {0.75}));
}

INSTANTIATE_FOR_EVERY_SCHEDULE(Transform);

/// What is left of a wave of amplitude 100, whose frequency is in cycles for each sample of the result.
double amplitude_after(Size from, Size to, double frequency, bool across)
{
    const double step = across ? 1.0 * to.width / from.width : 1.0 * to.height / from.height;
    const auto wave = [&](int x, int y) {
        return std::round(128 + 100 * std::sin(2 * std::numbers::pi * frequency * step * (across ? x : y)));
    };
    const Picture out =
        scale({generate(from, wave), generate(from.half(), wave), generate(from.half(), wave)}, to);
    double largest = 0;
    for (const Samples& plane : out)
        for (int i = 4; i < (across ? plane.size.width : plane.size.height) - 4; ++i)
            largest = std::max(largest, std::abs((across ? plane(i, 0) : plane(0, i)) - 128));
    return largest;
}

TEST(Scaling, KeepsCoarseWavesAndRemovesThoseThatWouldAlias)
{
    // The last ratio takes two passes.
    for (const int length : {96, 128, 150, 320, 1000, 2560})
        for (const bool across : {true, false}) {
            const Size from = across ? Size{length, 2} : Size{2, length};
            const Size to = across ? Size{64, 2} : Size{2, 64};
            EXPECT_NEAR(amplitude_after(from, to, 0.23, across), 100, 4) << length;
            for (double frequency = 0.72; frequency < length / 128.0; frequency *= 1.17)
                EXPECT_LE(amplitude_after(from, to, frequency, across), 2) << frequency << " of " << length;
        }
}

TEST(Scaling, ChromaStaysWhereItsSitingSays)
{
    // Each plane is a ramp that shows the place of its samples: across in U, and down in V.
    constexpr Size kFrom{60, 60};
    for (const Siting siting : kSitings)
        for (const int side : {20, 40, 150}) {
            const auto across = [&](int x) { return 2 * x + (siting == Siting::Center ? 1 : 0.5); };
            const auto down = [&](int y) { return 2 * y + (siting == Siting::TopLeft ? 0.5 : 1); };
            const Picture out =
                scale({Samples(kFrom), generate(kFrom.half(), [&](int x, int) { return 4 * across(x); }),
                       generate(kFrom.half(), [&](int, int y) { return 4 * down(y); })},
                      {side, side}, siting);
            for (int i = side / 6; i < side / 3; ++i) {
                EXPECT_NEAR(out[1](i, 0), 4 * across(i) * kFrom.width / side, 0.7) << side;
                EXPECT_NEAR(out[2](0, i), 4 * down(i) * kFrom.height / side, 0.7) << side;
            }
        }
}

TEST(Turning, LaterStagesFindTheNoiseWhereItNowIs)
{
    // Dark and bright parts differ in their noise.
    const ChainConfig sharpen{{stage("edge")}, profile_of(uneven_noise())};
    const StageConfig turn = stage("geometry", {{"rotate", "180"}});
    const Picture picture = noisy(landscape({96, 64}, 1, 0, 0), {5}, 1);
    EXPECT_TRUE(process({{turn, sharpen.stages[0]}, sharpen.noise}, picture) ==
                process(sharpen, transform(turn, picture)));
}

TEST(Cropping, OutsideThePictureIsRefusedWithTheValues)
{
    const ChainConfig config{{stage("geometry", {{"crop", Rectangle{8, 4, {60, 40}}}})}};
    EXPECT_EQ(config.output_size({68, 44}), (Size{60, 40}));
    for (const Size size : {Size{67, 44}, Size{68, 43}})
        EXPECT_THAT([&] { Chain(device(), config, size); },
                    testing::ThrowsMessage<ConfigError>(
                        testing::HasSubstr("crop [8, 4, 60, 40] needs a picture of at least 68x44")));
    EXPECT_EQ(config.for_any_size().output_size({2, 2}), (Size{2, 2}));
}

} // namespace
} // namespace ungrain::test

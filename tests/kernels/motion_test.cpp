// The motion search, in every schedule, against a scalar search and against known shifts.

#include "isp/stages/motion.h"

#include <cmath>

#include <fmt/core.h>

#include "tests/kernels/harness.h"
#include "tests/kernels/reference/motion.h"

namespace ungrain::test {
namespace {

/// Lays `luma` out as kernels/history.cl does.
void write_history(Buffer& buffer, const Samples& luma)
{
    constexpr int kMargin = 32;
    const int pitch = round_up(luma.size.width, 64) + 2 * kMargin;
    std::vector<int16_t> values(buffer.size() / sizeof(int16_t));
    for (int y = 0; y < luma.size.height; ++y)
        for (int x = 0; x < pitch; ++x)
            values.at(y * pitch + x) = static_cast<int16_t>(128 * luma(x - kMargin, y));
    buffer.write({reinterpret_cast<const uint8_t*>(values.data()), buffer.size()});
    device().finish();
}

/// Searches each frame in a running mean of up to `frames` earlier ones. The mean is not moved, so only still
/// scenes can have more than one.
class Tracker {
public:
    Tracker(Size size, int spacing, int frames = 1)
        : search_(device(), size, spacing), frame_(size, PixelFormat::Nv12, 3),
          history_(device(), history_bytes(size)), mean_(size), frames_(frames)
    {
    }

    reference::Vectors next(const Picture& picture)
    {
        frame_.write(picture);
        search_.enqueue(device().queue(), frame_.frame().y, seen_ > 0 ? &history_ : nullptr);
        const Size grid = search_.grid();
        const Samples pairs = read_shorts(search_.vectors(), {2 * grid.width, grid.height}, 2 * grid.width);
        seen_ = std::min(seen_ + 1, frames_);
        mean_ = generate(mean_.size,
                         [&](int x, int y) { return std::lerp(mean_(x, y), picture[0](x, y), 1.0 / seen_); });
        write_history(history_, mean_);
        return {generate(grid, [&](int x, int y) { return pairs(2 * x, y); }),
                generate(grid, [&](int x, int y) { return pairs(2 * x + 1, y); })};
    }

private:
    MotionSearch search_;
    DeviceFrame frame_;
    Buffer history_;
    Samples mean_;
    int frames_;
    int seen_ = 0;
};

/// The scene speeds up, so that the last vectors are good guesses but not the answer.
void expect_match(Size size, int spacing, unsigned seed, int frames, double speed = 1,
                  const Grain& grain = {4})
{
    Tracker tracker(size, spacing);
    reference::MotionFinder finder(spacing);
    Picture last;
    for (int frame = 0; frame < frames; ++frame) {
        const Picture picture = noisy(
            landscape(size, seed, 3.3 * speed * frame * frame, -4.6 * speed * frame), grain, seed + frame);
        const reference::Vectors got = tracker.next(picture);
        const reference::Vectors wanted = finder.find(picture[0], frame > 0 ? &last[0] : nullptr);
        for (int row = 0; row < got.x.size.height; ++row)
            for (int col = 0; col < got.x.size.width; ++col)
                // The fit is in floats, and may round the other way.
                ASSERT_LE(std::abs(got.x(col, row) - wanted.x(col, row)) +
                              std::abs(got.y(col, row) - wanted.y(col, row)),
                          1)
                    << fmt::format("point ({}, {}) is ({}, {}) for ({}, {}) in frame {} at {}x{}, spacing "
                                   "{}, seed {}",
                                   col, row, got.x(col, row), got.y(col, row), wanted.x(col, row),
                                   wanted.y(col, row), frame, size.width, size.height, spacing, seed);
        last = picture;
    }
}

/// The fraction of the vectors that are not zero.
double moving(const reference::Vectors& vectors)
{
    return mean(generate(vectors.x.size, [&](int x, int y) {
        return vectors.x(x, y) != 0 || vectors.y(x, y) != 0 ? 1.0 : 0.0;
    }));
}

Picture dimmed(Picture picture, double light)
{
    for (double& value : picture[0].values)
        value = 40 + light * (value - 40);
    return picture;
}

/// White, as after demosaicing, and coarser still.
constexpr std::array kNeighbourWeights{0.0, 0.35, 0.6};

class Motion : public EverySchedule {};

TEST_P(Motion, MatchesAScalarSearch)
{
    unsigned seed = 0;
    for (const int spacing : {16, 8})
        for (const Size size : {Size{531, 37}, Size{35, 141}, Size{128, 64}, Size{5, 3}, Size{2, 2}})
            expect_match(size, spacing, ++seed, 4);
}

// Here no single window is sure, so the pulls and supports of an area decide.
TEST_P(Motion, MatchesAScalarSearchWhereMotionIsInDoubt)
{
    for (const int spacing : {16, 8})
        for (const double speed : {0.01, 0.05, 0.3})
            expect_match({150, 90}, spacing, 1, 6, speed, {40, 0.2});
}

TEST_P(Motion, FindsAKnownShiftAtOnce)
{
    constexpr Size kSize{320, 224};
    constexpr int kBorder = 3; // Points whose windows may come from outside.
    const Picture first = noisy(landscape(kSize, 1), {2}, 0);
    for (const auto& [x, y] : std::vector<std::pair<double, double>>{{0, 0},
                                                                     {1, 0},
                                                                     {0, -1},
                                                                     {0.5, 0.25},
                                                                     {-2.75, 3.5},
                                                                     {7, -5},
                                                                     {-13.3, 9.6},
                                                                     {30, 0},
                                                                     {0, -30},
                                                                     {-21, 21}}) {
        Tracker tracker(kSize, 16);
        tracker.next(first);
        const reference::Vectors got = tracker.next(noisy(landscape(kSize, 1, x, y), {2}, 1));
        std::vector<double> errors;
        for (int row = kBorder; row < got.x.size.height - kBorder; ++row)
            for (int col = kBorder; col < got.x.size.width - kBorder; ++col)
                errors.push_back(std::hypot(got.x(col, row) / 16 - x, got.y(col, row) / 16 - y));
        std::sort(errors.begin(), errors.end());
        EXPECT_LT(errors[errors.size() / 2], 0.125) << "the median, for " << x << ", " << y;
        EXPECT_LT(errors[errors.size() * 9 / 10], 0.25) << "the ninth decile, for " << x << ", " << y;
    }
}

TEST(MotionInNoise, StillScenesHaveNoVectors)
{
    constexpr Size kSize{328, 200};
    constexpr int kFrames = 10;
    const Picture scene = landscape(kSize, 1);
    unsigned seed = 0;
    for (const double neighbour : kNeighbourWeights)
        for (const auto& [light, sigma] :
             {std::pair{1.0, 1.0}, {1.0, 10.0}, {0.2, 10.0}, {0.0, 1.0}, {0.0, 10.0}}) {
            std::array trackers{Tracker(kSize, 16, kFrames), Tracker(kSize, 8, kFrames)};
            double sum = 0;
            double worst = 0;
            for (int frame = 0; frame <= kFrames; ++frame) {
                const Picture picture = noisy(dimmed(scene, light), {sigma, neighbour}, ++seed);
                for (Tracker& tracker : trackers) {
                    const double fraction = moving(tracker.next(picture));
                    sum += fraction;
                    worst = std::max(worst, fraction);
                }
            }
            SCOPED_TRACE(fmt::format("light {}, sigma {}, neighbours {}", light, sigma, neighbour));
            EXPECT_LT(sum / (2 * kFrames), 0.01);
            EXPECT_LT(worst, 0.05);
        }
}

TEST(MotionInNoise, VectorsEndWhenAPanDoes)
{
    constexpr Size kSize{320, 192};
    // The right half is flat, so nothing there contradicts an old vector.
    const auto view = [&](int frame) {
        Picture picture = landscape(kSize, 1, 3.0 * std::min(frame, 4));
        picture[0] =
            generate(kSize, [&](int x, int y) { return 2 * x < kSize.width ? picture[0](x, y) : 60; });
        return noisy(picture, {8, 0.35}, frame);
    };
    Tracker tracker(kSize, 16);
    std::array<double, 16> fractions{};
    for (int frame = 0; frame < std::ssize(fractions); ++frame)
        fractions.at(frame) = moving(tracker.next(view(frame)));
    EXPECT_GT(fractions[4], 0.4);
    EXPECT_LT(fractions.back(), 0.03);
}

// One window by itself cannot tell these from noise.
TEST(MotionInNoise, FollowsSlowPans)
{
    constexpr Size kSize{256, 160};
    for (const double neighbour : kNeighbourWeights)
        for (const double speed : {0.125, 0.3}) {
            Tracker tracker(kSize, 16);
            reference::Vectors got;
            for (int frame = 0; frame < 6; ++frame)
                got = tracker.next(
                    noisy(landscape(kSize, 1, speed * frame, -speed * frame), {4, neighbour}, frame));
            SCOPED_TRACE(fmt::format("speed {}, neighbours {}", speed, neighbour));
            EXPECT_GT(moving(got), 0.9);
            // A history as noisy as the frame shortens the steps.
            EXPECT_NEAR(mean(got.x) / 16 / speed, 0.9, 0.25);
            EXPECT_NEAR(mean(got.y) / 16 / speed, -0.9, 0.25);
        }
}

TEST(MotionInNoise, FindsALittleThingInAStillScene)
{
    constexpr Size kSize{256, 160};
    constexpr int kCentre = 80; // Of a square of 20 samples.
    const Picture back = dimmed(landscape(kSize, 1), 0.3);
    const auto view = [&](double x, double y, unsigned seed) {
        const Samples thing = landscape(kSize, 2, x, y)[0];
        Picture picture = back;
        picture[0] = generate(kSize, [&](int col, int row) {
            const bool is_thing = std::max(std::abs(col + x - kCentre), std::abs(row + y - kCentre)) <= 10;
            return (is_thing ? thing : back[0])(col, row);
        });
        return noisy(picture, {3, 0.35}, seed);
    };
    for (const int spacing : {16, 8})
        for (const auto& [x, y] : {std::pair{0.5, 0.5}, {-1.0, 0.0}, {2.0, -1.5}, {-3.0, 2.0}}) {
            Tracker tracker(kSize, spacing);
            tracker.next(view(-x, -y, 0));
            const reference::Vectors got = tracker.next(view(0, 0, 1));
            SCOPED_TRACE(fmt::format("({}, {}) at spacing {}", x, y, spacing));
            EXPECT_NEAR(got.x(kCentre / spacing, kCentre / spacing) / 16, x, 0.4);
            EXPECT_NEAR(got.y(kCentre / spacing, kCentre / spacing) / 16, y, 0.4);
            EXPECT_LT(moving(got), 0.1);
        }
}

// Small enough for Oclgrind, which checks every access.
TEST_P(Motion, SmallFramesMatchAScalarSearch)
{
    expect_match({19, 9}, 16, 1, 3);
}

INSTANTIATE_FOR_EVERY_SCHEDULE(Motion);

} // namespace
} // namespace ungrain::test

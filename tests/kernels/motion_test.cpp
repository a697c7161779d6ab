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

/// Searches each frame in the one before.
class Tracker {
public:
    Tracker(Size size, int spacing)
        : search_(device(), size, spacing), frame_(size, PixelFormat::Nv12, 3),
          history_(device(), history_bytes(size))
    {
    }

    reference::Vectors next(const Picture& picture)
    {
        frame_.write(picture);
        search_.enqueue(device().queue(), frame_.frame().y, started_ ? &history_ : nullptr);
        const Size grid = search_.grid();
        const Samples pairs = read_shorts(search_.vectors(), {2 * grid.width, grid.height}, 2 * grid.width);
        write_history(history_, picture[0]);
        started_ = true;
        return {generate(grid, [&](int x, int y) { return pairs(2 * x, y); }),
                generate(grid, [&](int x, int y) { return pairs(2 * x + 1, y); })};
    }

private:
    MotionSearch search_;
    DeviceFrame frame_;
    Buffer history_;
    bool started_ = false;
};

void expect_match(Size size, int spacing, unsigned seed, int frames)
{
    Tracker tracker(size, spacing);
    reference::MotionFinder finder(spacing);
    Picture last;
    for (int frame = 0; frame < frames; ++frame) {
        // It speeds up, so that the last vectors are good guesses but not the answer.
        const Picture picture =
            noisy(landscape(size, seed, 3.3 * frame * frame, -4.6 * frame), {4}, seed + frame);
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

class Motion : public EverySchedule {};

TEST_P(Motion, MatchesAScalarSearch)
{
    unsigned seed = 0;
    for (const int spacing : {16, 8})
        for (const Size size : {Size{531, 37}, Size{35, 141}, Size{128, 64}, Size{5, 3}, Size{2, 2}})
            expect_match(size, spacing, ++seed, 4);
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

// Small enough for Oclgrind, which checks every access.
TEST_P(Motion, SmallFramesMatchAScalarSearch)
{
    expect_match({19, 9}, 16, 1, 3);
}

INSTANTIATE_FOR_EVERY_SCHEDULE(Motion);

} // namespace
} // namespace ungrain::test

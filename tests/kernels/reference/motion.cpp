#include "tests/kernels/reference/motion.h"

#include <cmath>
#include <utility>

#include "tests/kernels/reference/reference.h"

namespace ungrain::test::reference {
namespace {

struct Shift {
    int x, y;
};

/// The means of 4x4 samples. Only its rows have a border rule of their own.
Signal thumbnail_of(const Samples& luma)
{
    const Size size = luma.size.half().half();
    const Samples means = generate({size.width + 2, size.height}, [&](int x, int y) {
        double sum = 0;
        for (const double value : cut_block(std::cref(luma), 4 * (x - 1), 4 * y))
            sum += value;
        return sum / 16;
    });
    return [means](int x, int y) { return means(x + 1, y); };
}

struct Window {
    const Signal& now;
    const Signal& before;
    int x, y; ///< Of its centre.

    /// The sum of squared differences, which are counted in eighths.
    double cost(Shift shift) const
    {
        double sum = 0;
        for (int row = y - 8; row < y + 8; ++row)
            for (int col = x - 8; col < x + 8; ++col)
                sum += square(std::floor(8 * (now(col, row) - before(col + shift.x, row + shift.y))));
        return sum;
    }

    /// `favourite` stays unless a rival is better by the share `margin`.
    Shift best(Shift favourite, const std::vector<Shift>& rivals, double margin) const
    {
        double least = std::ceil(cost(favourite) * (1 - margin));
        for (const Shift rival : rivals)
            if (const double here = cost(rival); here < least) {
                least = here;
                favourite = rival;
            }
        return favourite;
    }

    Shift descend(Shift from, int step, double margin) const
    {
        std::vector<Shift> around;
        for (int dy = -step; dy <= step; dy += step)
            for (int dx = -step; dx <= step; dx += step)
                around.push_back({from.x + dx, from.y + dy});
        return best(from, around, margin);
    }

    /// A damped Newton step from `whole`, in sixteenths; or no motion, if that matches nearly as well.
    Shift refine(Shift whole) const
    {
        const auto at = [&](int dx, int dy) { return cost({whole.x + dx, whole.y + dy}); };
        const double centre = at(0, 0);
        const double gx = (at(1, 0) - at(-1, 0)) / 2;
        const double gy = (at(0, 1) - at(0, -1)) / 2;
        const double xx = std::max(at(1, 0) + at(-1, 0) - 2 * centre, 0.0) + 0.1 * centre + 1;
        const double yy = std::max(at(0, 1) + at(0, -1) - 2 * centre, 0.0) + 0.1 * centre + 1;
        const double most = 0.9 * std::sqrt(xx * yy);
        const double xy = std::clamp((at(1, 1) - at(-1, 1) - at(1, -1) + at(-1, -1)) / 4, -most, most);
        const double dx = std::clamp((xy * gy - yy * gx) / (xx * yy - xy * xy), -1.0, 1.0);
        const double dy = std::clamp((xy * gx - xx * gy) / (xx * yy - xy * xy), -1.0, 1.0);
        if (cost({0, 0}) <= 1.05 * (centre + (gx * dx + gy * dy) / 2))
            return {0, 0};
        return {nearest(16 * (whole.x + dx)), nearest(16 * (whole.y + dy))};
    }
};

Shift whole(const Vectors& vectors, int col, int row, double scale = 1)
{
    return {nearest(scale * vectors.x(col, row) / 16), nearest(scale * vectors.y(col, row) / 16)};
}

Vectors search(const Signal& now, const Signal& before, Size size, int spacing,
               std::initializer_list<int> strides, const std::function<std::vector<Shift>(int, int)>& guesses)
{
    constexpr double kMargin = 1 / 16.0;
    const Size grid{divide_up(size.width, spacing) + 1, divide_up(size.height, spacing) + 1};
    Vectors vectors{Samples(grid), Samples(grid)};
    for (int row = 0; row < grid.height; ++row)
        for (int col = 0; col < grid.width; ++col) {
            const Window window{now, before, col * spacing, row * spacing};
            Shift shift = window.best({0, 0}, guesses(col, row), kMargin);
            for (const int stride : strides)
                shift = window.descend(shift, stride, kMargin);
            shift = window.refine(window.descend(shift, 1, 0));
            vectors.x.at(col, row) = shift.x;
            vectors.y.at(col, row) = shift.y;
        }
    return vectors;
}

} // namespace

int nearest(double value)
{
    return static_cast<int>(std::floor(value + 0.5));
}

Vectors MotionFinder::find(const Samples& luma, const Samples* history)
{
    const Signal last_thumbnail = std::exchange(thumbnail_, thumbnail_of(luma));
    if (!history)
        return coarse_ = fine_ = {};
    coarse_ = search(thumbnail_, last_thumbnail, luma.size.half().half(), 8, {6, 2}, [&](int col, int row) {
        return std::vector{whole(coarse_, col, row), whole(coarse_, col, row - 1),
                           whole(coarse_, col + 1, row), whole(coarse_, col - 1, row),
                           whole(coarse_, col, row + 1)};
    });
    fine_ = search(std::cref(luma), std::cref(*history), luma.size, spacing_, {}, [&](int col, int row) {
        std::vector guesses{whole(fine_, col, row)};
        for (int i = 0; i < 4; ++i)
            guesses.push_back(whole(coarse_, col * spacing_ / 32 + i % 2, row * spacing_ / 32 + i / 2, 4));
        return guesses;
    });
    return fine_;
}

} // namespace ungrain::test::reference

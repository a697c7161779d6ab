#include "tests/kernels/reference/motion.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "tests/kernels/reference/reference.h"

namespace ungrain::test::reference {
namespace {

struct Shift {
    int x, y;

    bool moves() const { return x != 0 || y != 0; }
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

/// A symmetric 2x2 matrix.
struct Curvature {
    double xx = 0, xy = 0, yy = 0;

    std::pair<double, double> times(double x, double y) const { return {xx * x + xy * y, xy * x + yy * y}; }
    double of(double x, double y) const { return xx * x * x + 2 * xy * x * y + yy * y * y; }
    std::pair<double, double> solve(double x, double y) const
    {
        const double determinant = xx * yy - xy * xy;
        return {(yy * x - xy * y) / determinant, (xx * y - xy * x) / determinant};
    }
};

struct Step {
    double x, y;
    Curvature curvature;
    double cost; ///< That is expected after it.
};

/// What a window finds by itself.
struct Finding {
    double x, y;
    Curvature firmness;
    double gain, pull_x, pull_y, support;
};

struct Window {
    const Signal& now;
    const Signal& before;
    int x, y; ///< Of its first sample.

    /// Samples are compared in eighths.
    double old(int col, int row) const { return std::floor(8 * before(col, row)); }
    double rest(int col, int row, Shift shift) const
    {
        return std::floor(8 * now(col, row)) - old(col + shift.x, row + shift.y);
    }

    double cost(Shift shift) const
    {
        double sum = 0;
        for (int row = y; row < y + 16; ++row)
            for (int col = x; col < x + 16; ++col)
                sum += square(rest(col, row, shift));
        return sum;
    }

    /// `favourite` stays unless a rival is better by a sixteenth.
    Shift best(Shift favourite, const std::vector<Shift>& rivals) const
    {
        double least = std::ceil(cost(favourite) * 15 / 16);
        for (const Shift rival : rivals)
            if (const double here = cost(rival); here < least) {
                least = here;
                favourite = rival;
            }
        return favourite;
    }

    Shift descend(Shift from, int step) const
    {
        std::vector<Shift> around;
        for (int dy = -step; dy <= step; dy += step)
            for (int dx = -step; dx <= step; dx += step)
                around.push_back({from.x + dx, from.y + dy});
        return best(from, around);
    }

    Step newton_step(Shift from) const
    {
        const double here = cost(from);
        Curvature c{0.02 * here + 1, 0, 0.02 * here + 1};
        double gx = 0;
        double gy = 0;
        double bend_x = 0;
        double bend_y = 0;
        for (int row = y; row < y + 16; ++row)
            for (int col = x; col < x + 16; ++col) {
                const auto at = [&](int dx, int dy) { return old(col + from.x + dx, row + from.y + dy); };
                const double difference = rest(col, row, from);
                const auto bend = [&](int dx, int dy) {
                    const double second = at(dx, dy) + at(-dx, -dy) - 2 * at(0, 0);
                    return std::floor(second / 2) * (std::floor(second / 4) - difference);
                };
                const double across = (at(1, 0) - at(-1, 0)) / 2;
                const double down = (at(0, 1) - at(0, -1)) / 2;
                gx += difference * across;
                gy += difference * down;
                c = {c.xx + across * across, c.xy + across * down, c.yy + down * down};
                bend_x += bend(1, 0);
                bend_y += bend(0, 1);
            }
        c.xx = std::max(c.xx + bend_x, c.xx / 2);
        c.yy = std::max(c.yy + bend_y, c.yy / 2);
        const double most = 0.95 * std::sqrt(c.xx * c.yy);
        c.xy = std::clamp(c.xy, -most, most);
        const double dx = std::clamp(c.solve(gx, gy).first, -2.0, 2.0);
        const double dy = std::clamp(c.solve(gx, gy).second, -2.0, 2.0);
        return {dx, dy, c, std::max(here - gx * dx - gy * dy, 0.0)};
    }

    Finding find(const std::vector<Shift>& guesses, Shift hint, bool is_thumbnail) const
    {
        constexpr double kRounding = 1365;
        Shift start = best({0, 0}, guesses);
        if (2 * cost(hint) < (start.moves() ? cost(start) : std::ceil(cost(start) * 15 / 16)))
            start = hint;
        Shift shift = is_thumbnail ? descend(descend(start, 6), 2) : start;
        Step step = newton_step(shift);
        for (int i = 0; i < 2 && std::max(std::abs(step.x), std::abs(step.y)) > 0.55; ++i) {
            shift = {shift.x + nearest(step.x), shift.y + nearest(step.y)};
            step = newton_step(shift);
        }

        const double still = cost({0, 0});
        const double unit = step.cost + kRounding;
        Finding found{shift.x + step.x,
                      shift.y + step.y,
                      {step.curvature.xx / unit, step.curvature.xy / unit, step.curvature.yy / unit}};
        found.gain = (still - step.cost) / unit;
        if (shift.moves())
            found.gain = (found.gain - (is_thumbnail ? 0.25 : 0.1)) / 2;
        if (!start.moves()) {
            const auto [across, down] = found.firmness.times(found.x, found.y);
            found.pull_x = across / std::hypot(0.05, across, down);
            found.pull_y = down / std::hypot(0.05, across, down);
        }
        if (const auto first = std::find_if(guesses.begin(), guesses.end(), std::mem_fn(&Shift::moves));
            first != guesses.end())
            found.support =
                std::clamp((still - cost(*first)) / (std::min(still, cost(*first)) + kRounding), -0.2, 0.2);
        return found;
    }
};

/// Sums over the 5x5 windows around one.
struct Area {
    Curvature firmness;
    double x = 0, y = 0; ///< Of the vectors, times their firmness.
    double gain = 0;
    double pull_x = 0, pull_y = 0, pull_squared = 0;
    double support = 0, support_squared = 0;

    void add(const Finding& own, const Finding& other, double distance)
    {
        const double misfit = own.firmness.of(other.x - own.x, other.y - own.y);
        const double weight = 1 / square(1 + misfit / 0.08) / (1 + square(distance) / 2);
        firmness.xx += weight * other.firmness.xx;
        firmness.xy += weight * other.firmness.xy;
        firmness.yy += weight * other.firmness.yy;
        x += weight * other.firmness.times(other.x, other.y).first;
        y += weight * other.firmness.times(other.x, other.y).second;
        gain += weight * other.gain;
        pull_x += other.pull_x;
        pull_y += other.pull_y;
        pull_squared += square(other.pull_x) + square(other.pull_y);
        support += other.support;
        support_squared += square(other.support);
    }

    bool leans() const
    {
        return square(pull_x) + square(pull_y) > 7.5 * pull_squared ||
               (support > 0 && square(support) > 7.5 * support_squared);
    }
};

MotionLevel settle(const std::vector<Finding>& findings, Size grid, int apart, const MotionLevel& last)
{
    const Vectors zeros{Samples(grid), Samples(grid)};
    MotionLevel next{zeros, zeros, zeros, Samples(grid)};
    for (int row = 0; row < grid.height; ++row)
        for (int col = 0; col < grid.width; ++col) {
            Area area{.pull_x = 0.8 * last.pulls.x(col, row),
                      .pull_y = 0.8 * last.pulls.y(col, row),
                      .pull_squared = 0.64 * last.pulls_squared(col, row)};
            for (int j = row - 2 * apart; j <= row + 2 * apart; j += apart)
                for (int i = col - 2 * apart; i <= col + 2 * apart; i += apart)
                    if (i >= 0 && i < grid.width && j >= 0 && j < grid.height)
                        area.add(findings[row * grid.width + col], findings[j * grid.width + i],
                                 std::hypot(i - col, j - row) / apart);
            next.unsettled.x.at(col, row) = 16 * findings[row * grid.width + col].x;
            next.unsettled.y.at(col, row) = 16 * findings[row * grid.width + col].y;
            next.pulls.x.at(col, row) = area.pull_x;
            next.pulls.y.at(col, row) = area.pull_y;
            next.pulls_squared.at(col, row) = area.pull_squared;

            const auto [x, y] = area.firmness.solve(area.x, area.y);
            const bool has_moved = last.vectors.x(col, row) != 0 || last.vectors.y(col, row) != 0;
            if (area.leans() || std::min(area.gain, area.firmness.of(x, y)) > (has_moved ? 0.08 : 0.27)) {
                next.vectors.x.at(col, row) = nearest(16 * std::clamp(x, -256.0, 256.0));
                next.vectors.y.at(col, row) = nearest(16 * std::clamp(y, -256.0, 256.0));
            }
        }
    return next;
}

Shift whole(const Vectors& vectors, int col, int row, double scale = 1)
{
    return {nearest(scale * vectors.x(col, row) / 16), nearest(scale * vectors.y(col, row) / 16)};
}

/// The thumbnail has no `coarse` level.
MotionLevel search(const Signal& now, const Signal& before, Size size, int spacing, const MotionLevel& last,
                   const MotionLevel* coarse)
{
    const Size grid{divide_up(size.width, spacing) + 1, divide_up(size.height, spacing) + 1};
    const auto inside = [&](int point, int side) {
        return std::clamp(point * spacing - 8, 0, std::max(side - 16, 0));
    };
    std::vector<Finding> findings;
    for (int row = 0; row < grid.height; ++row)
        for (int col = 0; col < grid.width; ++col) {
            std::vector guesses{whole(last.vectors, col, row)};
            for (int i = 0; coarse && i < 4; ++i)
                guesses.push_back(
                    whole(coarse->vectors, col * spacing / 32 + i % 2, row * spacing / 32 + i / 2, 4));
            for (const Shift beside : {Shift{0, -1}, Shift{1, 0}, Shift{-1, 0}, Shift{0, 1}})
                guesses.push_back(whole(last.vectors, col + beside.x, row + beside.y));
            const Shift hint = coarse ? whole(coarse->unsettled, nearest(col * spacing / 32.0),
                                              nearest(row * spacing / 32.0), 4)
                                      : Shift{};
            const Window window{now, before, inside(col, size.width), inside(row, size.height)};
            Finding& found = findings.emplace_back(window.find(guesses, hint, !coarse));
            if (std::max(std::abs(window.x + 8 - col * spacing), std::abs(window.y + 8 - row * spacing)) >= 8)
                found.pull_x = found.pull_y = found.support = 0;
        }
    return settle(findings, grid, 16 / spacing, last);
}

} // namespace

int nearest(double value)
{
    return static_cast<int>(std::floor(value + 0.5));
}

Vectors MotionFinder::find(const Samples& luma, const Samples* history)
{
    const Signal last_thumbnail = std::exchange(thumbnail_, thumbnail_of(luma));
    if (history) {
        coarse_ = search(thumbnail_, last_thumbnail, luma.size.half().half(), 8, coarse_, nullptr);
        fine_ = search(std::cref(luma), std::cref(*history), luma.size, spacing_, fine_, &coarse_);
    } else {
        coarse_ = fine_ = {};
    }
    return fine_.vectors;
}

} // namespace ungrain::test::reference

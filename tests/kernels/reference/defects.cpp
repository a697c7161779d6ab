#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "tests/kernels/reference/night.h"

namespace ungrain::test::reference {
namespace {

/// Exact at the powers of two, and straight between them.
double straight_log2(double value)
{
    int exponent = 0;
    const double mantissa = std::frexp(value, &exponent);
    return exponent + 2 * mantissa - 2;
}

struct Measured {
    double value = 0;
    double variance = 1e6;

    bool known() const { return variance < 1e6; }
};

/// The mean and the variance of 16 steps.
template <class Step>
Measured measure_segment(Step step)
{
    double sum = 0;
    double squares = 0;
    for (int k = 0; k < 16; ++k) {
        const double value = std::clamp(step(k), -63.0, 63.0);
        sum += value;
        squares += square(value);
    }
    return {sum / 16, squares / 16 - square(sum / 16)};
}

Measured pool_line(const std::vector<Measured>& segments)
{
    Measured line;
    for (int round = 0; round < 2; ++round) {
        double weights = 0;
        double sum = 0;
        double doubt = 0;
        for (const auto& [mean, variance] : segments) {
            const double far = round * square(mean - line.value);
            const double weight = 1 / (variance + 0.25 + 2 * far);
            weights += weight;
            sum += weight * mean;
            doubt += square(weight) * (2 * far + (variance + 0.25) / 32);
        }
        line = {sum / weights, doubt / square(weights)};
    }
    return line;
}

double variance_of_offsets(const std::vector<Measured>& steps)
{
    double count = 0;
    double bends = 0;
    double errors = 0;
    for (size_t i = 1; i < steps.size(); ++i)
        if (steps[i].known() && steps[i - 1].known()) {
            ++count;
            bends += straight_log2(square(steps[i].value - steps[i - 1].value) + 0.125);
            errors += straight_log2(steps[i].variance + steps[i - 1].variance + 0.125);
        }
    return count < 8 ? 0 : (3 * std::exp2(bends / count) - 2 * std::exp2(errors / count) - 0.125) / 6 - 0.02;
}

std::vector<Measured> without_slope(const std::vector<Measured>& steps, double variance)
{
    std::vector<Measured> level;
    const int lines = static_cast<int>(steps.size());
    for (int i = 0; i < lines; ++i) {
        double sum = 0;
        double weights = 1e-3;
        for (int j = std::max(i - 11, 0); j < std::min(i + 12, lines); ++j)
            if (steps[j].known()) {
                sum += (12 - std::abs(i - j)) * steps[j].value;
                weights += 12 - std::abs(i - j);
            }
        const double slope = std::pow(sum / weights, 3) / (square(sum / weights) + 0.02 * variance);
        const double step = steps[i].value - slope;
        const bool is_edge = square(step) > 16 * (2 * variance + steps[i].variance);
        level.push_back({step, is_edge ? 1e6 : steps[i].variance + 0.03 + square(slope) / 2});
    }
    return level;
}

/// `segment(line, start)` measures the step to a line from the one before it.
template <class Segment>
std::vector<double> find_offsets(int lines, int length, double limit, StepAverage& average, double rate,
                                 Segment segment)
{
    std::vector<Measured> steps(lines);
    const int count = std::min(length / 16, 64);
    for (int line = 1; line < lines; ++line) {
        std::vector<Measured> usable;
        for (int k = 0; k < count; ++k)
            if (const Measured each = segment(line, k * (length / 16) / count * 16);
                std::abs(each.value) < limit)
                usable.push_back(each);
        const Measured now = std::ssize(usable) > std::max(count / 2, 1) ? pool_line(usable) : Measured{};
        const double weight = now.known() ? 1 / (now.variance + 0.01) : 0;
        auto& [precision, weighted] = average[line];
        precision = std::lerp(precision, weight, rate);
        weighted = std::lerp(weighted, weight * now.value, rate);
        if (precision > 1e-4)
            steps[line] = {weighted / precision, 1 / precision - 0.01};
    }
    std::vector<double> offsets(lines);
    const double variance = variance_of_offsets(steps);
    if (variance <= 0)
        return offsets;
    steps = without_slope(steps, variance);

    // The least squares over each line's 24 neighbours on both sides, by relaxation.
    for (int line = 0; line < lines; ++line) {
        const int first = std::max(line - 23, 0);
        const int last = std::min(line + 23, lines - 1);
        std::vector<double> x(lines + 1);
        for (int round = 0; round < 150; ++round)
            for (int i = first; i <= last; ++i) {
                const double before = i > first ? 1 / steps[i].variance : 0;
                const double after = i < last ? 1 / steps[i + 1].variance : 0;
                const double pull = (i > first ? before * (x[i - 1] + steps[i].value) : 0) +
                                    (i < last ? after * (x[i + 1] - steps[i + 1].value) : 0);
                x[i] += 1.6 * (pull / (before + after + 1 / variance) - x[i]);
            }
        offsets[line] = std::clamp(x[line], -limit, limit);
    }
    return offsets;
}

/// Outside the plane, the fourth sample from the border stands in.
double inside(const Samples& plane, int x, int y)
{
    const auto index = [](int i, int count) { return i < 0 ? 3 : i >= count ? count - 4 : i; };
    return plane(index(x, plane.size.width), index(y, plane.size.height));
}

std::vector<double> ring_of(const Samples& plane, int x, int y, int radius)
{
    std::vector<double> ring;
    for (int j = -radius; j <= radius; ++j)
        for (int i = -radius; i <= radius; ++i)
            if (std::max(std::abs(i), std::abs(j)) == radius)
                ring.push_back(inside(plane, x + i, y + j));
    return ring;
}

double beyond_ring(const Samples& plane, int x, int y, int radius)
{
    const std::vector ring = ring_of(plane, x, y, radius);
    return plane(x, y) - std::clamp(plane(x, y), std::ranges::min(ring), std::ranges::max(ring));
}

struct Speck {
    Speck(const Samples& plane, int x, int y)
        : single(10 * std::abs(beyond_ring(plane, x, y, 1)) > 7 * std::abs(beyond_ring(plane, x, y, 2))),
          excess(beyond_ring(plane, x, y, single ? 1 : 2))
    {
    }

    bool single;
    double excess;
};

double texture_near(const Samples& plane, int x, int y)
{
    double sum = 0;
    for (int j = y - 4; j < y + 4; ++j)
        for (int i = x - 4; i < x + 4; ++i)
            if (std::max(std::abs(i + 0.5 - x), std::abs(j + 0.5 - y)) > 2)
                sum += std::abs(inside(plane, i, j) - inside(plane, i + 1, j) - inside(plane, i, j + 1) +
                                inside(plane, i + 1, j + 1));
    const auto [low, high] = std::ranges::minmax(ring_of(plane, x, y, 2));
    return sum / 48 + (high - low) / 8;
}

/// 16 or more for a speck that is not counted.
int rank_of(const Speck& speck, const Samples& mean, int x, int y, double threshold, double sigma)
{
    const double sign = speck.excess > 0 ? 1 : -1;
    const double excess =
        std::min(sign * speck.excess, speck.single ? 255 : 2 * sign * beyond_ring(mean, x, y, 3));
    const double margin = (excess - threshold - sigma) * (speck.single ? 3 : 1);
    if (margin <= 0)
        return 16;
    const double texture = std::max(texture_near(mean, x, y) - 2 * sigma, 0.0) + 0.5;
    return static_cast<int>(std::max(4 * straight_log2(9 * texture / margin) + 1, 0.0));
}

int last_admitted(const std::array<int, 16>& counts, int smooth_probes)
{
    const int per_sure = std::max(3, std::min({512 / (smooth_probes + 1), 16, counts[0]}));
    int last = 15;
    while (last > 0 && std::accumulate(counts.begin(), counts.begin() + last + 1, 0) >= per_sure * counts[0])
        --last;
    return last;
}

double interpolated(const Samples& plane, const Samples& marks, int x, int y)
{
    struct Neighbour {
        double value, distance;
    };
    const auto nearest = [&](int dx, int dy) -> std::optional<Neighbour> {
        for (int k = 1; k <= 3; ++k) {
            const int i = x + k * dx;
            const int j = y + k * dy;
            if (i >= 0 && j >= 0 && i < plane.size.width && j < plane.size.height && marks(i, j) == 0)
                return Neighbour{plane(i, j), static_cast<double>(k)};
        }
        return std::nullopt;
    };
    double weights = 1e-12;
    double sum = weights * plane(x, y);
    for (const auto& [dx, dy] : {std::pair{1, 0}, {0, 1}, {1, 1}, {1, -1}}) {
        const auto a = nearest(dx, dy);
        const auto b = nearest(-dx, -dy);
        if (a && b) {
            const double length = a->distance + b->distance;
            const double weight =
                1 / square((std::abs(a->value - b->value) + 8) * length * std::hypot(dx, dy));
            weights += weight;
            sum += weight * std::lerp(a->value, b->value, a->distance / length);
        } else if (const auto only = a ? a : b) {
            weights += 1e-7;
            sum += 1e-7 * only->value;
        }
    }
    return sum / weights;
}

} // namespace

void Defects::search(const Input& in)
{
    const auto mark = [&](int plane, int x, int y, double excess) {
        const Samples& mean = mean_[plane];
        for (int j = std::max(y - 1, 0); j < std::min(y + 2, mean.size.height); ++j)
            for (int i = std::max(x - 1, 0); i < std::min(x + 2, mean.size.width); ++i) {
                const double ground = 0.75 * inside(mean, 2 * i - x, 2 * j - y) +
                                      0.25 * inside(mean, 3 * x - 2 * i, 3 * y - 2 * j);
                if ((i == x && j == y) || (mean(i, j) - ground) / excess > 0.125) {
                    marks_[plane > 0].at(i, j) = 1;
                    marks_[1].at(plane ? i : i / 2, plane ? j : j / 2) = 1;
                }
            }
    };
    const auto mark_luma_under = [&](int x, int y, double threshold) {
        bool found = false;
        for (int j = 2 * y; j < std::min(2 * y + 2, mean_[0].size.height); ++j)
            for (int i = 2 * x; i < std::min(2 * x + 2, mean_[0].size.width); ++i)
                if (const Speck speck(mean_[0], i, j); std::abs(speck.excess) > threshold) {
                    mark(0, i, j, speck.excess);
                    found = true;
                }
        return found;
    };

    const auto sigma_at = [&](int plane, int x, int y) {
        double unrest = 0;
        for (int i = x - 4; i < x + 4; ++i)
            for (const int j : {y - 3, y + 3})
                unrest += std::abs(inside(in.picture[plane], i, j) - inside(mean_[plane], i, j)) / 8;
        const double sigma = (plane ? in.noise.chroma : in.noise.luma).at(in.params.amount("noise"), x, y);
        return noise_left_ * std::min(sigma, unrest);
    };
    int smooth = 0;
    for (int j = 1; j < 32; j += 2)
        for (int i = 1; i < 32; i += 2) {
            const int x = i * mean_[0].size.width / 32;
            const int y = j * mean_[0].size.height / 32;
            smooth += texture_near(mean_[0], x, y) - 2 * sigma_at(0, x, y) < 4.5 ? 1 : 0;
        }

    auto before = std::exchange(census_, {});
    for (int plane = 0; plane < 3; ++plane) {
        const Samples& mean = mean_[plane];
        const double threshold = in.params.real("threshold") / (plane ? 2 : 1);
        for (int y = 0; y < mean.size.height; ++y)
            for (int x = 0; x < mean.size.width; ++x) {
                const Speck speck(mean, x, y);
                if (std::abs(speck.excess) <= threshold)
                    continue;
                const int rank = rank_of(speck, mean, x, y, threshold, sigma_at(plane, x, y));
                if (rank >= 16)
                    continue;
                const int kind = (plane ? 3 : speck.single ? 2 : 1) * (speck.excess > 0 ? 1 : -1);
                ++census_[kind][rank];
                if (rank <= last_admitted(before[kind], smooth) &&
                    (plane == 0 || mark_luma_under(x, y, threshold / 4) || speck.single))
                    mark(plane, x, y, speck.excess);
            }
    }
}

Picture Defects::next(const Input& in)
{
    const int frame = count_++;
    const double rate = 1.0 / std::min(count_, 32);
    noise_left_ = std::hypot((1 - rate) * noise_left_, rate);
    const bool measures_columns = frame < 8 || frame % 4 == 2;
    measurements_ += measures_columns ? 1 : 0;
    Picture level;
    for (int plane = 0; plane < 3; ++plane) {
        const Samples& now = in.picture[plane];
        Samples& mean = mean_[plane];
        const auto [width, height] = now.size;
        StepAverage none;
        const std::vector rows =
            find_offsets(height, width, in.params.real("rows"), none, 1, [&](int y, int x) {
                const auto step = [&](const Samples& of, int k) { return of(x + k, y) - of(x + k, y - 1); };
                const auto energy = [](const Measured& of) { return of.variance + square(of.value); };
                const Measured plain = measure_segment([&](int k) { return step(now, k); });
                if (frame == 0)
                    return plain;
                const Measured change = measure_segment([&](int k) { return step(now, k) - step(mean, k); });
                return energy(change) < 1.5 * energy(plain) ? change : plain;
            });
        mean = generate(now.size, [&](int x, int y) {
            const double value = std::clamp(now(x, y) - rows[y] * 6 / (6 + std::min(frame, 32)), 0.0, 255.0);
            return std::round(64 * (frame ? std::lerp(mean(x, y), value, rate * 32767 / 32768) : value)) / 64;
        });
        const auto column_segment = [&](int x, int y) {
            const auto of = [&](const Samples& samples) {
                return measure_segment([&](int k) { return samples(x, y + k) - samples(x - 1, y + k); });
            };
            return of(of(now).variance < 4 * of(mean).variance + 1 ? now : mean);
        };
        if (measures_columns)
            columns_[plane] = find_offsets(width, height, in.params.real("columns"), column_steps_[plane],
                                           1.0 / std::min(measurements_, 16), column_segment);
        level[plane] =
            generate(now.size, [&](int x, int y) { return now(x, y) - rows[y] - columns_[plane][x]; });
    }
    if (frame < 8 || frame % 4 == 0) {
        marks_ = {Samples(level[0].size), Samples(level[1].size)};
        for (int round = frame ? 1 : 0; round < 2 && in.params.real("threshold") > 0; ++round)
            search(in);
    }
    Picture out;
    for (int plane = 0; plane < 3; ++plane)
        out[plane] = generate(level[plane].size, [&](int x, int y) {
            const Samples& marks = marks_[plane > 0];
            return marks(x, y) > 0 ? interpolated(level[plane], marks, x, y) : level[plane](x, y);
        });
    return out;
}

} // namespace ungrain::test::reference

#include "tests/kernels/reference/lapped.h"

#include <cmath>
#include <utility>

namespace ungrain::test::reference {
namespace {

constexpr std::array kGroupOf{0, 1, 3, 3, 2, 5, 6, 6, 4, 6, 7, 7, 4, 6, 7, 7};
constexpr int kGroups = 8;

// The networks are trained with the limits of the kernels' fixed point, whose steps are these to a code
// value.
constexpr double kSteps = 20;
constexpr double kMostSum = 8191;
constexpr double kMostMean = 2047;
constexpr double kSteepestSlope = 1 / 32.0;

/// The weight of sample n in coefficient k.
double basis(int k, int n)
{
    constexpr double kRows[4][4] = {{1, 1, 1, 1}, {2, 1, -1, -2}, {1, -1, -1, 1}, {1, -2, 2, -1}};
    const auto factor = [&](int row, int col) {
        return kRows[row][col] * (row % 2 ? 1 / std::sqrt(10.0) : 0.5);
    };
    return factor(k / 4, n / 4) * factor(k % 4, n % 4);
}

void add_inverse(Samples& plane, int x0, int y0, const Block& coefficients, double weight)
{
    for (int y = std::max(y0, 0); y < std::min(y0 + 4, plane.size.height); ++y)
        for (int x = std::max(x0, 0); x < std::min(x0 + 4, plane.size.width); ++x)
            for (int k = 0; k < 16; ++k)
                plane.at(x, y) += weight * coefficients[k] * basis(k, 4 * (y - y0) + x - x0);
}

/// The mirror image is 8 samples deep.
Signal mirrored(const Samples& plane)
{
    const auto reflect = [](int at, int length) {
        return at < 0 ? -1 - at : at < length ? at : std::max(2 * length - 1 - at, length - 8);
    };
    return [=](int x, int y) { return plane(reflect(x, plane.size.width), reflect(y, plane.size.height)); };
}

/// The coefficients of `side` x `side` blocks that touch, and are centred on a corner.
std::vector<Block> blocks_around(const Signal& signal, int col, int row, int side)
{
    std::vector<Block> blocks;
    for (int y = -2 * side; y < 2 * side; y += 4)
        for (int x = -2 * side; x < 2 * side; x += 4)
            blocks.push_back(transform(cut_block(signal, 4 * col + x, 4 * row + y)));
    return blocks;
}

} // namespace

Block cut_block(const Signal& signal, int x, int y)
{
    Block block{};
    for (int n = 0; n < 16; ++n)
        block[n] = signal(x + n % 4, y + n / 4);
    return block;
}

Block transform(const Block& block)
{
    Block coefficients{};
    for (int k = 0; k < 16; ++k)
        for (int n = 0; n < 16; ++n)
            coefficients[k] += basis(k, n) * block[n];
    return coefficients;
}

Network judge_for(int effort, const std::array<std::span<const float>, 3>& weights, size_t outputs)
{
    constexpr std::array<size_t, 3> kWidths{6, 8, 24};
    const size_t model = std::min(effort, 3) - 1;
    return {weights[model], kWidths[model], model, outputs};
}

Bands bands_of(const Field& field, const Amount& strength, int level)
{
    Bands bands{};
    for (int order = 0; order < 5; ++order)
        bands[order] = strength.in_sigma ? field.band(level, order) : 1;
    return bands;
}

Lapped::Lapped(const std::vector<Samples>& planes, Signal sigma, const Bands& bands, bool with_mean)
    : size_(planes[0].size), sigma_(std::move(sigma)), bands_(bands),
      weakest_(std::max(*std::min_element(bands.begin() + 1, bands.end()), bands[1] / 4)),
      first_group_(with_mean ? 0 : 1)
{
    for (const Samples& plane : planes)
        planes_.push_back(mirrored(plane));
    for (double& band : bands_)
        band = std::max(band, weakest_);
}

/// In steps, and scaled to the noise of the weakest band.
double Lapped::whitened(const Block& coefficients, int k) const
{
    return coefficients[k] * kSteps * weakest_ / bands_[std::min(k / 4 + k % 4, 4)];
}

/// What one sigma comes to, whitened.
double Lapped::unit(int col, int row) const
{
    return sigma_(col, row) * kSteps * weakest_;
}

/// For the groups from `first` on, the logarithm of their coefficients' mean size in sigmas.
Values Lapped::group_levels(const std::vector<Signal>& planes, int col, int row, int side, int first) const
{
    std::vector<std::array<double, kGroups>> sums(static_cast<size_t>(side) * side);
    for (const Signal& plane : planes) {
        const std::vector<Block> blocks = blocks_around(plane, col, row, side);
        for (size_t i = 0; i < blocks.size(); ++i)
            for (int k = 0; k < 16; ++k)
                sums[i][kGroupOf[k]] += std::abs(whitened(blocks[i], k));
    }
    Values levels;
    for (int group = first; group < kGroups; ++group) {
        double total = 0;
        for (const auto& block : sums)
            total += std::min(block[group], kMostSum);
        const auto count =
            static_cast<double>(std::ranges::count(kGroupOf, group) * sums.size() * planes.size());
        levels.push_back(quick_log2(total / count / unit(col, row) + 0.25));
    }
    return levels;
}

Values Lapped::features(int col, int row, bool thorough) const
{
    Values found = group_levels(planes_, col, row, 2, first_group_);
    append(found, group_levels(planes_, col, row, 4, first_group_));
    if (thorough)
        append(found, group_levels(planes_, col, row, 1, first_group_));
    append(found, {quick_log2(std::clamp(sigma_(col, row) * bands_[2], 0.25, 48.0)) / 2 - 1,
                   quick_log2(bands_[1] / bands_[4]), quick_log2(bands_[0] / bands_[1])});
    return found;
}

Values Lapped::drifts(int col, int row) const
{
    Values found;
    for (const int side : {2, 4}) {
        double mean = 0;
        for (const Signal& plane : planes_) {
            double sum = 0;
            for (const Block& block : blocks_around(plane, col, row, side))
                sum += std::clamp(whitened(block, 0), -kMostMean, kMostMean);
            mean += std::abs(sum) / side / static_cast<double>(planes_.size());
        }
        found.push_back(quick_log2(mean / unit(col, row) + 1) - 1);
    }
    return found;
}

Values Lapped::texture(const std::vector<Signal>& picture, int col, int row) const
{
    return group_levels(picture, col, row, 2, 1);
}

int Lapped::judged_row(int row, int effort) const
{
    return effort < 3 && row % 2 == 1 && row < size_.half().half().height ? row + 1 : row;
}

/// Leaves the part of each coefficient that is noise.
Block Lapped::shrink(Block coefficients, const Rule& rule, int col) const
{
    const double slope =
        std::min(rule.sternness * std::max((1 + rule.outputs[kGroups - first_group_]) / 4, 1 / 64.0) /
                     unit(col, rule.row),
                 kSteepestSlope);
    for (int k = 0; k < 16; ++k) {
        const int group = kGroupOf[k] - first_group_;
        const double origin = group < 0 ? 0 : std::min(1 + rule.sternness * rule.outputs[group], 4.0);
        coefficients[k] *=
            rule.cap * std::clamp(origin - slope * std::abs(whitened(coefficients, k)), 0.0, 1.0);
    }
    return coefficients;
}

std::vector<Samples> Lapped::find_noise(int effort, const std::function<Rule(int, int)>& rule_at,
                                        const std::vector<Samples>& coarse) const
{
    // How far each grid's block starts before the corner.
    constexpr std::array kLeft{0, 2, 3, 1, 2, 0, 3, 1, 3, 1, 0, 2, 1, 3, 0, 2};
    constexpr std::array kUp{0, 2, 1, 3, 0, 2, 3, 1, 0, 2, 3, 1, 0, 2, 1, 3};
    const Size cells = size_.half().half();
    const int grids = 1 << effort;
    std::vector noise(planes_.size(), Samples(size_));
    for (int row = 0; row <= cells.height; ++row)
        for (int col = 0; col <= cells.width; ++col) {
            const Rule rule = rule_at(col, row);
            for (size_t plane = 0; plane < planes_.size(); ++plane)
                for (int grid = 0; grid < grids; ++grid) {
                    const int x = 4 * col - kLeft[grid];
                    const int y = 4 * row - kUp[grid];
                    Block found = shrink(transform(cut_block(planes_[plane], x, y)), rule, col);
                    for (int i = 0; i < 4 && !coarse.empty(); ++i)
                        found[0] += coarse[plane](((x + 1) >> 1) + i % 2, ((y + 1) >> 1) + i / 2);
                    add_inverse(noise[plane], x, y, found, 1.0 / grids);
                }
        }
    return noise;
}

} // namespace ungrain::test::reference

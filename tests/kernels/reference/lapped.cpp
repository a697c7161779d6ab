#include "tests/kernels/reference/lapped.h"

#include <cmath>
#include <numeric>

namespace ungrain::test::reference {
namespace {

/// The weight of sample n in coefficient k.
double basis(int k, int n)
{
    constexpr double kRows[4][4] = {{1, 1, 1, 1}, {2, 1, -1, -2}, {1, -1, -1, 1}, {1, -2, 2, -1}};
    const auto factor = [&](int row, int col) { return kRows[row][col] / std::sqrt(row % 2 ? 10.0 : 4.0); };
    return factor(k / 4, n / 4) * factor(k % 4, n % 4);
}

Block shares_of(const Block& coefficients, double sigma, const Shrinkage& shrinkage)
{
    // No band counts as weaker than a quarter of the first, and the mean as no weaker than all others.
    const auto& bands = shrinkage.bands;
    const double weakest = std::max(*std::min_element(bands.begin() + 1, bands.end()), bands[1] / 4);
    Block sizes{};
    for (int k = shrinkage.coarse ? 1 : 0; k < 16; ++k)
        sizes[k] = std::abs(coefficients[k]) / (sigma * std::max(bands[std::min(k / 4 + k % 4, 4)], weakest));
    const double all = std::reduce(sizes.begin(), sizes.end());
    if (shrinkage.coarse)
        sizes[0] = (sizes[1] + sizes[4]) / 2;

    const auto mirror = [](int index) { return 3 - std::abs(3 - std::abs(index)); };
    const auto size = [&](int u, int v) { return sizes[4 * mirror(v) + mirror(u)]; };
    Block shares{};
    for (int v = 0; v < 4; ++v)
        for (int u = 0; u < 4; ++u) {
            const double m = shrinkage.own * size(u, v) + size(u - 1, v) + size(u + 1, v) + size(u, v - 1) +
                             size(u, v + 1) + shrinkage.all * all;
            shares[4 * v + u] = std::clamp(shrinkage.origin - shrinkage.slope * m, 0.0, 1.0);
        }
    return shares;
}

/// Adds `weight` times the noise of the block at (x0, y0), and returns its mean share.
double add_block(Samples& noise, const Signal& signal, int x0, int y0, double sigma, double weight,
                 const Shrinkage& shrinkage)
{
    Block coefficients = transform(cut_block(signal, x0, y0));
    const Block shares = shares_of(coefficients, sigma, shrinkage);
    for (int k = 0; k < 16; ++k)
        coefficients[k] *= shares[k];
    if (const Signal& coarse = shrinkage.coarse) {
        const int x = x0 >> 1;
        const int y = y0 >> 1;
        coefficients[0] = coarse(x, y) + coarse(x + 1, y) + coarse(x, y + 1) + coarse(x + 1, y + 1);
    }
    for (int y = std::max(y0, 0); y < std::min(y0 + 4, noise.size.height); ++y)
        for (int x = std::max(x0, 0); x < std::min(x0 + 4, noise.size.width); ++x)
            for (int k = 0; k < 16; ++k)
                noise.at(x, y) += weight * coefficients[k] * basis(k, 4 * (y - y0) + x - x0);
    return std::reduce(shares.begin(), shares.end()) / 16;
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

std::array<double, 5> bands_of(const Field& field, const Amount& strength, int level)
{
    std::array<double, 5> bands{};
    for (int order = 0; order < 5; ++order)
        bands[order] = strength.in_sigma ? field.band(level, order) : 1;
    return bands;
}

Found find_noise(const Signal& signal, Size size, const Shrinkage& shrinkage)
{
    constexpr std::array kAcross{0, -2, 1, -1, -2, 0, 1, -1, 1, -1, 0, -2, -1, 1, 0, -2};
    constexpr std::array kDown{0, -2, -1, 1, 0, -2, 1, -1, 0, -2, 1, -1, 0, -2, -1, 1};
    const Size cells = size.half().half();
    const int grids = 1 << shrinkage.effort;
    Found found{Samples(size), Samples(cells)};
    for (int grid = 0; grid < grids; ++grid)
        for (int row = -1; row <= cells.height; ++row)
            for (int col = -1; col <= cells.width; ++col) {
                const double weight = shrinkage.cap(col, row) / grids;
                const double share =
                    add_block(found.noise, signal, 4 * col + kAcross[grid], 4 * row + kDown[grid],
                              shrinkage.sigma(col, row), weight, shrinkage);
                if (col >= 0 && col < cells.width && row >= 0 && row < cells.height)
                    found.share.at(col, row) += weight * share;
            }
    return found;
}

} // namespace ungrain::test::reference

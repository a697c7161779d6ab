#include "tests/kernels/reference/noise.h"

#include <cmath>

#include "tests/kernels/reference/reference.h"

namespace ungrain::test::reference {

double Field::band(int level, int order) const
{
    const double low = noise.bands[4];
    const double next = noise.bands[5];
    const double lowest = low * std::clamp(low / next, 1.0, 1.5);
    if (order == 0)
        return level > 0 ? lowest : std::sqrt((2 * square(lowest) + 3 * square(low) + 2 * square(next)) / 7);
    const int index = std::min(order, 4) - 1;
    return level < 2 ? noise.bands[4 * level + index]
                     : std::array{lowest, low, (low + next) / 2, next}[index];
}

double Field::overall() const
{
    double sum = 0;
    for (int v = 0; v < 4; ++v)
        for (int u = 0; u < 4; ++u)
            sum += square(band(0, u + v));
    return std::sqrt(sum / 16);
}

double Field::at(const Amount& strength, int x, int y, double band) const
{
    return strength.in_sigma ? strength.value * band * map(x / 4, y / 4) : strength.value;
}

Fields draw_maps(const Samples& luma, const FrameNoise& noise, const Factors& factors)
{
    // For each block of 8x8 luma samples, which is `side` samples wide in a plane of this size.
    const auto sigma_in_block = [&](const PlaneNoise& plane, const Samples& grid, Size size, int side,
                                    int col, int row) {
        double sum = 0;
        for (int x = 0; x < 8; ++x)
            sum += luma(8 * col + x, 8 * row + (x % 2 ? 5 : 2));
        const double position = std::clamp(std::floor(sum / 8) - 16, 0.0, 223.0) / 32;
        const auto bin = static_cast<size_t>(position);
        double sigma = std::lerp(plane.sigma[bin], plane.sigma[bin + 1], position - std::floor(position));
        if (!grid.values.empty())
            sigma *= grid((side * col + side / 2) * grid.size.width / (size.width / 8 * 8),
                          (side * row + side / 2) * grid.size.height / (size.height / 8 * 8));
        return std::round(64 * sigma) / 64;
    };
    const auto of_luma = [&](int x, int y) {
        return sigma_in_block(noise.luma, factors.luma, luma.size, 8, x / 2, y / 2);
    };
    const auto of_chroma = [&](int x, int y) {
        return sigma_in_block(noise.chroma, factors.chroma, luma.size.half(), 4, x, y);
    };
    const Size cells = luma.size.half().half();
    return {{noise.luma, generate(cells, of_luma)}, {noise.chroma, generate(cells.half(), of_chroma)}};
}

PlaneNoise pass_on(const PlaneNoise& noise, const Reduction& reduction)
{
    const double mid_grey = (noise.sigma[3] + noise.sigma[4]) / 2 * Field{noise, {}}.overall();
    const double sigmas = reduction.sigmas + reduction.fixed / mid_grey;
    const double undone = 1 / (1 + std::pow(sigmas / reduction.halfway, reduction.steepness));
    PlaneNoise left = noise;
    for (size_t i = 0; i < left.bands.size(); ++i)
        left.bands[i] *= static_cast<float>(std::lerp(reduction.least[i], 1, undone));
    return left;
}

} // namespace ungrain::test::reference

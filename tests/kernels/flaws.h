#pragma once

// What a sensor adds to a picture, besides noise.

#include <cmath>
#include <random>

#include "tests/kernels/harness.h"

namespace ungrain::test {

/// A defect's share of its excess in the 3x3 samples around it.
using Footprint = std::array<double, 9>;
inline constexpr Footprint kOneSample{0, 0, 0, 0, 1, 0, 0, 0, 0};
inline constexpr Footprint kTwoByTwo{0, 0, 0, 0, 1, 1, 0, 1, 1};
inline constexpr Footprint kBilinear{0.25, 0.5, 0.25, 0.5, 1, 0.5, 0.25, 0.5, 0.25};

/// Defects of 40 to 150, one in each square of `spacing`, times a factor for each of Y, U and V.
inline Picture hot_pixels(Size size, int spacing, const Footprint& footprint, std::array<double, 3> colour,
                          unsigned seed)
{
    std::mt19937 random(seed);
    Picture excess = flat_picture(size, 0);
    for (int top = 0; top < size.height; top += spacing)
        for (int left = 0; left < size.width; left += spacing) {
            const auto height = static_cast<double>(40 + random() % 111);
            const int x = left + static_cast<int>(random() % (spacing / 2));
            const int y = top + static_cast<int>(random() % (spacing / 2));
            for (int k = 0; k < 9; ++k) {
                const int i = x + k % 3 - 1;
                const int j = y + k / 3 - 1;
                if (i < 0 || j < 0 || i >= size.width || j >= size.height)
                    continue;
                excess[0].at(i, j) += colour[0] * height * footprint[k];
                for (int plane = 1; plane < 3; ++plane)
                    excess[plane].at(i / 2, j / 2) += colour[plane] * height * footprint[k] / 4;
            }
        }
    return excess;
}

/// Gaussian offsets of the rows or of the columns, in every plane.
inline Picture stripes(Size size, bool of_rows, double sigma, unsigned seed)
{
    const int side = std::max(size.width, size.height);
    const Picture offsets = noisy(flat_picture({side, 2}, 128), {8 * sigma}, seed);
    Picture picture = flat_picture(size, 0);
    for (int i = 0; i < 3; ++i)
        picture[i] = generate(picture[i].size,
                              [&](int x, int y) { return (offsets[i](of_rows ? y : x, 0) - 128) / 8; });
    return picture;
}

/// Rounds and saturates.
inline Picture with_flaws(Picture picture, std::initializer_list<Picture> flaws)
{
    for (int i = 0; i < 3; ++i)
        for (size_t at = 0; at < picture[i].values.size(); ++at) {
            double& value = picture[i].values[at];
            for (const Picture& flaw : flaws)
                value += flaw[i].values[at];
            value = std::clamp(std::round(value), 0.0, 255.0);
        }
    return picture;
}

/// A grey picture of this luma.
template <class F>
Picture grey_picture(Size size, F luma)
{
    return {generate(size, luma), Samples(size.half(), 128), Samples(size.half(), 128)};
}

/// Soft shapes and a few sharp edges, seen from x = `pan`.
inline Picture yard(Size size, double pan = 0)
{
    return grey_picture(size, [&](int x, int y) {
        const double at = x + pan;
        const bool in_wall = y > size.height * 2 / 3 && std::fmod(at, 90) < 50;
        return 70 + 18 * std::sin(at / 37 + y / 53.0) + 5 * std::sin(at / 9 - y / 7.0) + 25 * in_wall;
    });
}

/// The standard deviation of the means of a - b along its rows or its columns.
inline double stripe_sigma(const Samples& a, const Samples& b, bool of_rows)
{
    Samples means({of_rows ? a.size.height : a.size.width, 1});
    for (int y = 0; y < a.size.height; ++y)
        for (int x = 0; x < a.size.width; ++x)
            means.at(of_rows ? y : x, 0) += (a(x, y) - b(x, y)) / (of_rows ? a.size.width : a.size.height);
    return rms_difference(means, Samples(means.size, mean(means)));
}

} // namespace ungrain::test

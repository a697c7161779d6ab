#pragma once

// The bands of a PlaneNoise, for tools that measure or make noise on the host.

#include <algorithm>
#include <array>
#include <cstddef>

namespace ungrain {

/// How many of a 4x4 block's coefficients each band has.
inline constexpr std::array kBandCoefficients{2, 3, 4, 6};

/// The band that a coefficient belongs to. Coefficients are numbered in raster order; number 0, the block's
/// mean, is in no band.
constexpr size_t band_of(size_t coefficient)
{
    return std::min<size_t>(coefficient / 4 + coefficient % 4, 4) - 1;
}

/// Transforms four values in place. With the usual scale of the odd coefficients, it is orthonormal.
inline void band_transform(float* values, size_t step, float odd_scale = 0.6324555F)
{
    const float a = values[0] + values[3 * step];
    const float b = values[step] + values[2 * step];
    const float c = values[0] - values[3 * step];
    const float d = values[step] - values[2 * step];
    values[0] = (a + b) / 2;
    values[step] = (c + d / 2) * odd_scale;
    values[2 * step] = (a - b) / 2;
    values[3 * step] = (c / 2 - d) * odd_scale;
}

} // namespace ungrain

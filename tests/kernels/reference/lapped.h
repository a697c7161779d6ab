#pragma once

// Shrinkage in overlapping 4x4 DCT blocks, which dct and temporal share.

#include <functional>

#include "tests/kernels/reference/noise.h"

namespace ungrain::test::reference {

/// A value at every place, also outside the plane.
using Signal = std::function<double(int x, int y)>;
/// Row by row.
using Block = std::array<double, 16>;

Block cut_block(const Signal& signal, int x, int y);
/// The orthonormal form of H.264's transform.
Block transform(const Block& block);

/// A coefficient counts as noise by the share  cap * clamp(origin - slope * m, 0, 1),  where m is `own` times
/// its size, plus its four neighbours', plus `all` times the block's sum, each in sigmas of its band.
struct Shrinkage {
    double origin, slope, own, all;
    int effort;
    std::array<double, 5> bands; ///< By the sum of a coefficient's indices.
    Signal sigma;                ///< By cell.
    Signal cap;                  ///< By cell.
    /// The noise at half size, which gives that of a block's mean. Without it the mean is judged like the
    /// rest.
    Signal coarse;
};

/// A strength in code values stands for white noise.
std::array<double, 5> bands_of(const Field& field, const Amount& strength, int level);

struct Found {
    Samples noise;
    Samples share; ///< The mean in each cell.
};

Found find_noise(const Signal& signal, Size size, const Shrinkage& shrinkage);

} // namespace ungrain::test::reference

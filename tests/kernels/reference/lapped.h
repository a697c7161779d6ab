#pragma once

// Shrinkage in overlapping 4x4 DCT blocks, which dct and temporal share. It follows tools/train/denoisers.py.

#include <functional>

#include "tests/kernels/reference/network.h"
#include "tests/kernels/reference/noise.h"

namespace ungrain::test::reference {

/// A value at every place, also outside the plane.
using Signal = std::function<double(int x, int y)>;
/// Row by row.
using Block = std::array<double, 16>;

Block cut_block(const Signal& signal, int x, int y);
/// The orthonormal form of H.264's transform.
Block transform(const Block& block);

/// The network that an effort chooses, of the small, the medium and the large one.
Network judge_for(int effort, const std::array<std::span<const float>, 3>& weights, size_t outputs);

/// The noise by the sum of a coefficient's indices, up to 4.
using Bands = std::array<double, 5>;

/// A strength in code values stands for white noise.
Bands bands_of(const Field& field, const Amount& strength, int level);

/// How the blocks of one corner are shrunk.
struct Rule {
    Values outputs;       ///< The network's: an origin for each group that is judged, and then the slope.
    int row;              ///< Of the corner that was judged.
    double sternness = 1; ///< Multiplies how far a share falls below 1.
    double cap = 1;
};

/// The blocks of luma, or of U and V, which share their rules. The corner (col, row) is the upper left one of
/// that cell of 4x4 samples.
class Lapped {
public:
    /// `sigma` goes by the corner. Unless `with_mean`, the blocks' means are not judged.
    Lapped(const std::vector<Samples>& planes, Signal sigma, const Bands& bands, bool with_mean);

    /// The inputs that both stages give their networks. The `thorough` ones also see the block on the corner.
    Values features(int col, int row, bool thorough) const;
    /// How far the signal's mean is from 0, near and far.
    Values drifts(int col, int row) const;
    /// The near features of another picture, without that of the mean.
    Values texture(const std::vector<Signal>& picture, int col, int row) const;

    /// The row of corners that the network of this effort judges on behalf of `row`.
    int judged_row(int row, int effort) const;

    /// Asks for each corner's rule once. `coarse`, the noise at half size, gives that of the blocks' means.
    std::vector<Samples> find_noise(int effort, const std::function<Rule(int col, int row)>& rule_at,
                                    const std::vector<Samples>& coarse = {}) const;

private:
    double whitened(const Block& coefficients, int k) const;
    double unit(int col, int row) const;
    Values group_levels(const std::vector<Signal>& planes, int col, int row, int side, int first) const;
    Block shrink(Block coefficients, const Rule& rule, int col) const;

    Size size_;
    std::vector<Signal> planes_;
    Signal sigma_;
    Bands bands_;
    double weakest_; ///< Of the bands.
    int first_group_;
};

} // namespace ungrain::test::reference

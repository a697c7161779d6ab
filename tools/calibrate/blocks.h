#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "media/metrics/samples.h"

/// Measures a camera's noise in the differences between the frames of a still scene (docs/calibrate.md).
///
/// Up to about 2,000 sites are spread over the picture, and judged over windows of 8 to 15 frames.
/// 1. Medians of their brightness give each frame a scale and an offset that even out its exposure.
/// 2. Sites that are clipped or that move are left out (window.cpp).
/// 3. The others' differences go through the chain's own 4x4 transform, at full and at half size. Sigma is
///    the RMS of the 15 full-size coefficients besides the mean, so for coarse noise it is below the
///    samples'.
namespace ungrain::calibration {

inline constexpr int kSiteSide = 16;
inline constexpr size_t kLumaBlocks = 4;
inline constexpr size_t kSiteBlocks = kLumaBlocks + 2;

/// 8x8 samples.
using Block = std::array<uint8_t, 64>;
/// 16x16 pixels: four blocks of luma, then U and V.
using Site = std::array<Block, kSiteBlocks>;
/// The sites that are measured in one frame.
using Snapshot = std::vector<Site>;

/// Some two thousand sites at most, spread evenly. Empty if the picture is smaller than one.
Snapshot take_snapshot(const HostPicture& picture);

/// The mean of each luma block.
std::vector<double> levels_of(const Snapshot& snapshot);

/// A change of exposure or light, expressed as the correction that undoes it.
struct Exposure {
    double scale = 1;
    double shift = 0;
    double change = 0; ///< Of the brightness above black: 0.1 is a tenth brighter.
};

/// From the levels of two frames, of which a part may have moved.
Exposure compare_exposure(std::span<const double> from, std::span<const double> to, Range range);

/// How one block varies over some frames. Energies are variances, as white noise of the same strength has.
struct BlockStats {
    double level = 0;
    std::array<double, 8> bands{}; ///< Of the change from frame to frame, as in a PlaneNoise.
    double mean_change = 0;        ///< The same for the block's mean.
    double detail = 0;             ///< The variance within the block, of the frames' mean.
    /// The variance over all frames, relative to that from frame to frame. 1 for noise that is new each time.
    double persistence = 1;
    bool dark = false;   ///< Clipped at the low end,
    bool bright = false; ///< or at the high one.

    /// The square of a PlaneNoise's sigma.
    double fine() const { return (2 * bands[0] + 3 * bands[1] + 4 * bands[2] + 6 * bands[3]) / 15; }
    double coarse() const { return (2 * bands[4] + 3 * bands[5] + 4 * bands[6]) / 9; }
};

/// `exposures` has one for each of at least two frames.
BlockStats measure_block(std::span<const Snapshot> frames, std::span<const Exposure> exposures, size_t site,
                         size_t block, Range range);

/// `values` is not empty.
inline double quantile(std::vector<double> values, double share)
{
    const auto at = values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(values.size()));
    std::ranges::nth_element(values, at);
    return *at;
}

} // namespace ungrain::calibration

#pragma once

#include <array>
#include <optional>
#include <span>

#include "media/metrics/samples.h"

namespace ungrain {

/// How close two pictures are. Every figure is defined as in FFmpeg's psnr and ssim filters.
struct Score {
    double mse = 0;             ///< The mean squared difference, in code values.
    std::optional<double> ssim; ///< Empty if a plane is under 8x8.

    /// In dB, for a peak of 255. Infinite if nothing differs.
    double psnr() const;
};

struct Scores {
    std::array<Score, 3> planes; ///< Y, U and V.
    Score all;                   ///< Their mean, weighted by their areas.
};

/// The structural similarity (Wang et al. 2004) of two planes of one size, in the form that FFmpeg reports:
/// the mean over unweighted 8x8 windows, four samples apart. Empty if the planes hold no such window.
std::optional<double> ssim(const Samples& a, const Samples& b);

/// Compares two pictures of one size.
Scores score(const HostPicture& a, const HostPicture& b);

/// The scores of a clip of at least one frame. Its PSNR is that of the mean error, not the mean PSNR.
Scores mean(std::span<const Scores> frames);

} // namespace ungrain

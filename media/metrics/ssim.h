#pragma once

#include <optional>

#include "media/metrics/samples.h"

namespace ungrain {

/// The structural similarity (Wang et al. 2004) of two planes of one size, in the form that FFmpeg reports:
/// the mean over unweighted 8x8 windows, four samples apart. Empty if the planes hold no such window.
std::optional<double> ssim(const Samples& a, const Samples& b);

} // namespace ungrain

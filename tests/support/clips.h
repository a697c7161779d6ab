#pragma once

// Whole clips: their noise, their error, and the plain filters that a denoiser has to beat.

#include <functional>
#include <vector>

#include "tests/support/footage.h"

namespace ungrain::test {

using Frames = std::vector<Picture>;
/// Whether the sample at (x, y) counts.
using Area = std::function<bool(int, int)>;

/// Every frame gets noise of its own.
Frames noisy(Frames clip, const Grain& grain);

/// The mean squared error of luma within an area, from frame `first` on.
double luma_error(const Frames& clip, const Frames& clean, int first, const Area& area = {});

/// Luma is the mean of the frames so far, and after `length` of them each new one weighs 1 / length.
Frames running_mean(Frames clip, int length);

/// Luma is filtered with the taps (side, 1 - 2 side, side), across and down.
Frames blurred(Frames clip, double side);

} // namespace ungrain::test

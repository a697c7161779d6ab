#pragma once

// Synthetic footage whose motion and noise are known, and measures of it.

#include <functional>

#include "isp/noise/profile.h"
#include "tests/support/picture.h"

namespace ungrain::test {

Picture flat_picture(Size size, double level);

/// Waves of many lengths that never repeat, seen from (x, y) in luma samples, which need not be whole.
Picture landscape(Size size, unsigned seed, double x = 0, double y = 0);

struct Grain {
    double sigma;
    double neighbour = 0; ///< The weight of each neighbour, across and down. 0 is white.
    /// A factor on sigma, by luma.
    std::function<double(double)> by_brightness = [](double /*luma*/) { return 1.0; };
    /// Another, by the position in luma samples.
    std::function<double(int, int)> by_place = [](int /*x*/, int /*y*/) { return 1.0; };
};

/// Adds Gaussian noise to every plane, then rounds and saturates.
Picture noisy(const Picture& clean, const Grain& grain, unsigned seed);

/// Noise that differs by plane, band and brightness.
FrameNoise uneven_noise();

double mean(const Samples& plane);
double rms_difference(const Samples& a, const Samples& b);
double psnr(const Samples& a, const Samples& b);

} // namespace ungrain::test

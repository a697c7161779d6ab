#pragma once

#include <cmath>
#include <functional>
#include <random>
#include <vector>

#include "media/metrics/samples.h"

namespace ungrain::test {

/// One frame of I420.
using Bytes = std::vector<uint8_t>;

inline constexpr Size kBurstSize{128, 96};

/// A camera that looks at a scene, and adds white noise.
struct Shot {
    /// Fine texture over a ramp from dark to bright, with a flat top.
    static double chart(double x, double y, int /*frame*/)
    {
        return 30 + 1.5 * x + (y < 32 ? 0 : 12 * std::sin(0.9 * x + 0.3 * y) * std::cos(0.7 * y));
    }

    std::function<double(double x, double y, int frame)> scene = chart;
    std::function<double(double level)> sigma = [](double) { return 3.0; };
    double chroma_sigma = 2;
    double memory = 0; ///< How much of a frame's noise is still in the next.
    int low = 0;       ///< Where it clips.
    int high = 255;
    int frames = 8;
    unsigned seed = 1;

    std::vector<Bytes> take() const
    {
        std::mt19937 random(seed);
        std::normal_distribution<double> normal;
        std::vector<double> noise(kBurstSize.area() * 3 / 2);
        std::vector<Bytes> burst(frames, Bytes(noise.size()));
        for (int frame = 0; frame < frames; ++frame)
            for (size_t i = 0; i < noise.size(); ++i) {
                const double kept = frame == 0 ? 0 : memory;
                noise[i] = kept * noise[i] + std::sqrt(1 - kept * kept) * normal(random);
                double value = 128 + chroma_sigma * noise[i];
                if (i < kBurstSize.area()) {
                    const auto [y, x] = std::div(static_cast<int>(i), kBurstSize.width);
                    value = scene(x, y, frame);
                    value += sigma(value) * noise[i];
                }
                burst[frame][i] = static_cast<uint8_t>(std::clamp<long>(std::lround(value), low, high));
            }
        return burst;
    }
};

inline Shot shot_with(double sigma, unsigned seed = 1)
{
    return {.sigma = [sigma](double) { return sigma; }, .chroma_sigma = sigma / 2, .seed = seed};
}

} // namespace ungrain::test

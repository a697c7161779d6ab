#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/arguments.h"

namespace ungrain {

/// Where the description of the noise comes from. With neither a sigma nor a profile, it is measured.
struct NoiseConfig {
    struct Point {
        double gain;
        FrameNoise noise;

        bool operator==(const Point&) const = default;
    };

    std::optional<double> sigma; ///< Of white noise.
    std::vector<Point> profile;  ///< By rising analogue gain.
    std::string path;            ///< The file that the profile came from, if any.

    bool operator==(const NoiseConfig&) const = default;
};

} // namespace ungrain

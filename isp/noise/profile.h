#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace ungrain {

/// The noise of luma, or that of U and V alike.
struct PlaneNoise {
    /// In code values, where luma is 16, 48 and so on to 240.
    std::array<float, 8> sigma{};
    /// Its strength in eight bands, relative to white noise of that sigma. The first four are the 4x4 DCT's
    /// coefficients whose indices sum to 1, 2, 3 and more; the others are the same at half size.
    std::array<float, 8> bands{1, 1, 1, 1, 1, 1, 1, 1};

    bool operator==(const PlaneNoise&) const = default;
};

struct FrameNoise {
    PlaneNoise luma;
    PlaneNoise chroma;

    bool operator==(const FrameNoise&) const = default;
};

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

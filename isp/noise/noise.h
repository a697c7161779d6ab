#pragma once

#include <array>
#include <tuple>

#include "isp/frame.h"
#include "isp/params.h"

namespace ungrain {

/// A noise map has a 16-bit sigma for each cell of 4x4 samples of its plane.
struct MapLayout {
    int pitch, cols, rows;

    explicit MapLayout(Size plane)
        : pitch(round_up(divide_up(plane.width, 4) + 4, 32)), cols(divide_up(plane.width, 4)),
          rows(divide_up(plane.height, 4))
    {
    }
    size_t bytes() const { return Size{pitch, round_up(rows, 2)}.area() * sizeof(int16_t); }
};

/// The noise at one place in a chain, as it lies on the device (kernels/strength.cl). It owns nothing.
struct Noise {
    struct Strength {
        float fixed, sigmas;
        int plane;
        MapLayout map;
    };
    /// A kernel's STRENGTH() parameter.
    using Arguments = std::tuple<const Buffer&, const Buffer&, Strength>;

    Size size;
    const Buffer* bands; ///< A FrameNoise.
    const Buffer* luma_map;
    const Buffer* chroma_map;

    Arguments luma(const Amount& strength) const { return {*luma_map, *bands, split(strength, 0, size)}; }
    Arguments chroma(const Amount& strength) const
    {
        return {*chroma_map, *bands, split(strength, 1, size.half())};
    }

private:
    static Strength split(const Amount& strength, int plane, Size size)
    {
        const auto value = static_cast<float>(strength.value);
        return {strength.in_sigma ? 0 : value, strength.in_sigma ? value : 0, plane, MapLayout(size)};
    }
};

/// An estimate of what a filter leaves of the noise in a flat area. As in kernels/noise.cl.
struct Reduction {
    float fixed = 0;              ///< Its strength in code values,
    float sigmas = 0;             ///< or in sigma.
    float halfway = 1;            ///< The strength, in sigma, at which it does half of what it can.
    std::array<float, 8> least{}; ///< What the highest strength leaves in each band of a PlaneNoise.
    float steepness = 3;          ///< The power of the strength by which it gets there.

    static Reduction at(const Amount& strength, float halfway, const std::array<float, 8>& least);
    /// For a weighted mean over a window of side x side samples.
    static Reduction of_mean(const Amount& strength, float halfway, float side);
};

struct NoiseEffect {
    Reduction luma;
    Reduction chroma;
    /// A stage that knows what it has left at each place hands on its own maps.
    const Buffer* luma_map = nullptr;
    const Buffer* chroma_map = nullptr;
};

} // namespace ungrain

#pragma once

#include <array>
#include <tuple>

#include "isp/frame.h"
#include "isp/params.h"
#include "kernels/arguments.h"

namespace ungrain {

MapLayout map_layout(Size plane);
size_t map_bytes(Size plane);

/// Describes the noise at one point in a chain, in device buffers (kernels/strength.cl). It owns nothing.
struct Noise {
    /// A kernel's STRENGTH() parameter.
    using Arguments = std::tuple<const Buffer&, const Buffer&, StrengthLayout>;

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
    static StrengthLayout split(const Amount& strength, int plane, Size size)
    {
        const auto value = static_cast<float>(strength.value);
        return {strength.in_sigma ? 0 : value, strength.in_sigma ? value : 0, plane, map_layout(size)};
    }
};

Reduction reduction_at(const Amount& strength, float halfway, const std::array<float, 8>& least);
/// For a weighted mean over a window of side x side samples.
Reduction reduction_of_mean(const Amount& strength, float halfway, float side);

struct NoiseEffect {
    Reduction luma;
    Reduction chroma;
    /// Set by a stage that knows the remaining sigma at each position, and so provides its own maps.
    const Buffer* luma_map = nullptr;
    const Buffer* chroma_map = nullptr;
};

} // namespace ungrain

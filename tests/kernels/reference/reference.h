#pragma once

// What each stage computes, in plain doubles and unrounded. None of it shares code with the kernels.

#include "isp/params.h"
#include "tests/kernels/reference/noise.h"
#include "tests/support/picture.h"

namespace ungrain::test::reference {

struct Input {
    const Picture& picture;
    const Params& params;
    ColorSpace color;
    Fields noise;
};

Picture wavelet(const Input& in);
Picture bilateral(const Input& in);
Picture nlmeans(const Input& in);
Picture dct(const Input& in);
Picture edge(const Input& in);
Picture color_map(const Input& in);
Picture geometry(const Picture& picture, const Params& params, Siting siting);

/// Luma at chroma's size, times `factor`.
inline Samples half_size(const Samples& luma, double factor)
{
    return generate(luma.size.half(), [&](int x, int y) {
        return factor / 4 *
               (luma(2 * x, 2 * y) + luma(2 * x + 1, 2 * y) + luma(2 * x, 2 * y + 1) +
                luma(2 * x + 1, 2 * y + 1));
    });
}

inline double square(double value)
{
    return value * value;
}

} // namespace ungrain::test::reference

#pragma once

#include <cmath>

#include "tests/kernels/harness.h"

namespace ungrain::test {

/// For dct and temporal. Their kernels count a coefficient's share in 32nds, so the error grows with what
/// they take out of the picture.
inline Tolerance shrinkage_tolerance(const Picture& in, const Picture& wanted)
{
    double most = 0;
    double rms = 0;
    for (int i = 0; i < 3; ++i) {
        for (size_t n = 0; n < in[i].values.size(); ++n)
            most = std::max(most, std::abs(in[i].values[n] - wanted[i].values[n]));
        rms = std::max(rms, rms_difference(in[i], wanted[i]));
    }
    // The mean of two frames is a tie half of the time, and rounding those alone makes 0.354.
    return {.worst = 1 + 0.06 * most, .rms = std::hypot(0.36, 0.03 * rms)};
}

} // namespace ungrain::test

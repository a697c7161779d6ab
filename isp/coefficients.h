#pragma once

#include "isp/frame.h"

namespace ungrain {

/// How a ColorSpace codes RGB as 8-bit YUV, by ITU-R BT.601 and BT.709.
template <class Real>
struct Coefficients {
    constexpr explicit Coefficients(ColorSpace color)
        : kr(static_cast<Real>(color.kr())), kb(static_cast<Real>(color.kb())),
          is_full(color.range == Range::Full)
    {
    }

    Real kr, kb;
    bool is_full;
    Real kg = 1 - kr - kb;
    Real v_to_red = 2 * (1 - kr);  ///< R - Y is this times V,
    Real u_to_blue = 2 * (1 - kb); ///< and B - Y this times U.
    Real black = is_full ? 0 : 16;
    Real luma_range = is_full ? 255 : 219;   ///< From black to white.
    Real chroma_range = is_full ? 255 : 224; ///< From one extreme to the other.
};

} // namespace ungrain

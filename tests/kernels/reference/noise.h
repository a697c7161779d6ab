#pragma once

// The noise model, in plain doubles.

#include "isp/noise/noise.h"
#include "isp/noise/profile.h"
#include "tests/support/picture.h"

namespace ungrain::test::reference {

/// The noise of luma or of chroma at one place in a chain.
struct Field {
    PlaneNoise noise;
    Samples map; ///< Sigma in each cell of 4x4 samples.

    /// Relative to white noise, in the coefficients whose indices sum to `order`, after `level` halvings.
    double band(int level, int order) const;
    /// The RMS over all bands.
    double overall() const;
    /// What `strength` comes to at a sample, where the noise is `band` times the map's.
    double at(const Amount& strength, int x, int y, double band) const;
    double at(const Amount& strength, int x, int y) const { return at(strength, x, y, overall()); }
};

struct Fields {
    Field luma;
    Field chroma;
};

/// By how much the noise exceeds its curve, on a grid that lies over a plane's whole blocks of 8x8 samples.
struct Factors {
    Samples luma, chroma; ///< Empty for 1 everywhere.
};

/// Reads the curves of `noise` at the picture's brightness.
Fields draw_maps(const Samples& luma, const FrameNoise& noise, const Factors& factors = {});

/// What a stage leaves.
PlaneNoise pass_on(const PlaneNoise& noise, const Reduction& reduction);

} // namespace ungrain::test::reference

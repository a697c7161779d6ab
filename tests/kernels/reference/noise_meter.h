#pragma once

// The noise meter. It follows tools/train/meter.py, where a level is the base-2 logarithm of a sigma.

#include <functional>

#include "tests/kernels/reference/network.h"
#include "tests/kernels/reference/noise.h"

namespace ungrain::test::reference {

/// Measures the noise of luma, or that of U and V, in a sequence of frames.
class NoiseMeter {
public:
    /// One of the 8x8 blocks that are measured.
    struct Patch {
        int x, y;                     ///< Of its first sample.
        std::vector<Samples> samples; ///< Of each plane, from the latest frame.
        Values slow;                  ///< The levels of its change, averaged over time.
        Values features;
        Values bins; ///< How much it belongs to each brightness.
        double level = 0;
        Values outputs;                  ///< Of the network that ran last.
        double excess = 0, evidence = 0; ///< For the factors, summed over time.
    };

    NoiseMeter(Size frame, bool chroma);

    void measure(const Picture& picture);
    const PlaneNoise& noise() const { return noise_; }
    const Samples& factors() const { return factors_; }

private:
    std::vector<Samples> cut(const Picture& picture, const Patch& patch) const;
    void judge_alone(const Picture& picture, Patch& patch) const;
    void judge_together();
    void update_noise();
    void update_factors();
    double nearby(int patch, int radius, const std::function<double(const Patch&)>& value) const;

    bool chroma_;
    std::vector<Patch> patches_; ///< Row by row, as the factors are.
    int frames_ = 0;             ///< That were no repeats.
    PlaneNoise noise_;
    Samples factors_;
};

} // namespace ungrain::test::reference

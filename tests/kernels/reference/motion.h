#pragma once

#include "tests/kernels/reference/lapped.h"

namespace ungrain::test::reference {

/// Where the 16x16 window around each point of a grid came from, in sixteenths of a sample.
struct Vectors {
    Samples x{{1, 1}};
    Samples y{{1, 1}};
};

/// What the search at one size keeps from frame to frame.
struct MotionLevel {
    Vectors vectors;
    Vectors unsettled; ///< What each window found by itself.
    Vectors pulls;
    Samples pulls_squared{{1, 1}};
};

/// Follows the motion of a sequence of frames.
class MotionFinder {
public:
    explicit MotionFinder(int spacing) : spacing_(spacing) {}

    /// Without a history, nothing has moved.
    Vectors find(const Samples& luma, const Samples* history);

private:
    int spacing_;
    Signal thumbnail_;
    MotionLevel coarse_;
    MotionLevel fine_;
};

/// Rounds halves up.
int nearest(double value);

} // namespace ungrain::test::reference

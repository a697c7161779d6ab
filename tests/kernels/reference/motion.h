#pragma once

#include "tests/kernels/reference/lapped.h"

namespace ungrain::test::reference {

/// Where the 16x16 window around each point of a grid came from, in sixteenths of a sample.
struct Vectors {
    Samples x{{1, 1}};
    Samples y{{1, 1}};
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
    Vectors coarse_;
    Vectors fine_;
};

/// Rounds halves up.
int nearest(double value);

} // namespace ungrain::test::reference

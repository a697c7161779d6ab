#pragma once

#include "isp/frame.h"

namespace ungrain {

struct Rect {
    int x = 0;
    int y = 0;
    Size size;

    bool operator==(const Rect&) const = default;
};

/// The largest centred area of `screen` that has the picture's aspect ratio.
Rect fit(Size picture, Size screen);

} // namespace ungrain

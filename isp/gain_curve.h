#pragma once

#include <cstddef>

namespace ungrain {

/// A place on a curve: `fraction` of the way from one point to another.
struct Between {
    size_t below;
    size_t above;
    double fraction;
};

/// Finds `gain` among at least one point, sorted by their member `gain`. Clamps to the first and last point.
template <class Points>
Between locate(const Points& points, double gain)
{
    size_t above = 0;
    while (above + 1 < points.size() && points[above].gain < gain)
        ++above;
    if (above == 0 || gain >= points[above].gain)
        return {above, above, 0};
    const double from = points[above - 1].gain;
    return {above - 1, above, (gain - from) / (points[above].gain - from)};
}

} // namespace ungrain

#pragma once

// The host's side of kernels/lapped.cl.

#include "isp/opencl/schedule.h"
#include "isp/params.h"

namespace ungrain {

/// With the 16 samples of its halo, a row of the tile should be whole vectors of blocks.
inline Schedule lapped_schedule(Schedule schedule)
{
    if (schedule.lanes == 16)
        schedule.tile.width = 2 * schedule.tile.width - 16;
    return schedule;
}

inline ParamSpec effort_parameter()
{
    return {
        "effort",
        ParamType::Integer,
        1,
        4,
        2,
        "",
        "Blocks overlap 2, 4, 8 or 16 times. Each step gives a slightly cleaner picture in twice the time."};
}

} // namespace ungrain

#pragma once

// The host's side of kernels/lapped.cl.

#include <algorithm>
#include <array>
#include <span>

#include "isp/opencl/schedule.h"
#include "isp/params.h"

namespace ungrain {

inline constexpr int kLargeModel = 2;

inline Schedule lapped_schedule(Schedule schedule, int planes, int model)
{
    // With 8 or 16 blocks to a corner, the layout for embedded GPUs is faster on an H200 too.
    if (schedule.lanes == 1 && model == kLargeModel)
        schedule = find_schedule("mobile");
    if (schedule.lanes == 16) {
        // With the 16 samples of its halo, a tile row should hold an integer number of vectors of blocks.
        schedule.tile = {2 * schedule.tile.width - 16, 2 * schedule.tile.height};
    }
    // One block fills an embedded GPU's registers. The tile is as wide as 32 KiB of local memory allows,
    // which makes the halo relatively smaller, and the group has a work-item for each block corner.
    schedule = wide_schedule(schedule);
    if (schedule.wide) {
        schedule.tile.width += (planes == 1 ? 2 : 1) * kTileMultiple;
        schedule.group += schedule.group * (planes == 1 ? 3 : 2) / 2;
    }
    return schedule;
}

/// The small, medium or large network, as kernels/judge.cl numbers them.
inline int model_of(const Params& params)
{
    return std::min(params.integer("effort") - 1, kLargeModel);
}

/// Picks the model's weights for luma (1 plane) or chroma (2 planes) from the arrays in kernels/weights/.
template <class... Arrays>
std::span<const float> choose_weights(int model, int planes, const Arrays&... arrays)
{
    static_assert(((sizeof arrays[0] % 16 == 0) && ...), "the kernels read four weights at a time");
    return std::array{std::span<const float>(arrays[planes - 1])...}.at(model);
}

inline ParamSpec effort_parameter()
{
    return {"effort",
            ParamType::Integer,
            1,
            4,
            2,
            "",
            "Trades speed for quality. Efforts 1 to 4 cover each sample with 2, 4, 8 or 16 overlapping "
            "blocks, and each step up to 3 also uses a larger network. Each step gives a slightly cleaner "
            "picture and takes about twice as long."};
}

} // namespace ungrain

#pragma once

// The host's side of kernels/lapped.cl.

#include <algorithm>
#include <array>
#include <span>

#include "isp/opencl/schedule.h"
#include "isp/params.h"

namespace ungrain {

inline Schedule lapped_schedule(Schedule schedule)
{
    if (schedule.lanes == 16) {
        // With the 16 samples of its halo, a row of the tile should be whole vectors of blocks.
        schedule.tile = {2 * schedule.tile.width - 16, 2 * schedule.tile.height};
    }
    // One block fills an embedded GPU's registers. The wider tile has less halo, and fills the warps.
    schedule = wide_schedule(schedule);
    if (schedule.wide)
        schedule.tile.width += kTileMultiple;
    return schedule;
}

inline constexpr int kLargeModel = 2;

/// The small, medium or large network, as kernels/judge.cl numbers them.
inline int model_of(const Params& params)
{
    return std::min(params.integer("effort") - 1, kLargeModel);
}

/// Of three arrays of kernels/weights/, the model's weights for luma (1 plane) or for chroma (2).
template <class... Arrays>
std::span<const std::byte> choose_weights(int model, int planes, const Arrays&... arrays)
{
    return std::array{std::as_bytes(std::span<const float>(arrays[planes - 1]))...}.at(model);
}

inline ParamSpec effort_parameter()
{
    return {"effort",
            ParamType::Integer,
            1,
            4,
            2,
            "",
            "Blocks overlap 2, 4, 8 or 16 times, and up to 3 a larger network judges them. Each step gives a "
            "slightly cleaner picture in about twice the time."};
}

} // namespace ungrain

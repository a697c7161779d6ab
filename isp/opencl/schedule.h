#pragma once

#include <span>
#include <string_view>

#include "isp/frame.h"

namespace ungrain {

/// How the kernels' arithmetic is laid out on a device. It changes their speed, not their picture.
struct Schedule {
    std::string_view name;
    int lanes;     ///< Samples that a work-item handles at once.
    int lane_bits; ///< 16, or 32 where narrower arithmetic is no faster.
    int group;     ///< Work-items that share a tile, if the device allows as many.
    Size tile;     ///< Samples that a work-group writes, if its local memory allows as many.
};

std::span<const Schedule> schedules();
/// Throws an Error that lists the names if there is no such schedule.
const Schedule& find_schedule(std::string_view name);

} // namespace ungrain

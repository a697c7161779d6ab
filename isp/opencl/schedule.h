#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isp/frame.h"

namespace ungrain {

inline constexpr int kTileMultiple = 16;

/// How the kernels' arithmetic is laid out on a device. It changes their speed, and can change the picture
/// slightly, since schedules round differently and some use integers where others use floats.
struct Schedule {
    std::string name;
    int lanes;     ///< Samples that a work-item handles at once.
    int lane_bits; ///< 16, or 32 where narrower arithmetic is no faster.
    int group;     ///< Work-items that share a tile, if the device allows as many.
    Size tile;     ///< Samples that a work-group writes, if its local memory allows as many.
    /// With one lane: four neighbours are read or written in one access, where a kernel can.
    bool wide = false;
};

std::span<const Schedule> schedules();
/// One of schedules(), or a variant of one with another tile and group, as "gpu:128x32:256". Throws a
/// UsageError that says what is allowed.
Schedule find_schedule(std::string_view name);
/// For kernels that take four vectors at a time: an embedded GPU then gets four single samples, in one
/// access.
Schedule wide_schedule(Schedule schedule);
/// For kernels whose work-items take so many samples that the usual tile would leave some idle.
Schedule wider_if_mobile(Schedule schedule);
/// For kernels that do little for each sample: a CPU then waits for memory, unless the rows are long.
Schedule streaming_schedule(Schedule schedule);
/// The variants that halve or double one side of the tile, or the group.
std::vector<Schedule> variants_of(const Schedule& schedule);

} // namespace ungrain

#include "isp/opencl/schedule.h"

#include <array>

#include <fmt/core.h>

#include "isp/error.h"

namespace ungrain {

std::span<const Schedule> schedules()
{
    static constexpr std::array kSchedules{
        // One work-item walks a tile that fits the cache, in vectors as wide as AVX2's.
        Schedule{.name = "cpu", .lanes = 16, .lane_bits = 16, .group = 1, .tile = {128, 32}},
        // Scalar 32-bit cores with local memory on the chip.
        Schedule{.name = "gpu", .lanes = 1, .lane_bits = 32, .group = 256, .tile = {64, 32}},
        // Cores with packed 16-bit arithmetic, whose local memory is a small cache.
        Schedule{.name = "mobile", .lanes = 4, .lane_bits = 16, .group = 64, .tile = {32, 32}},
    };
    return kSchedules;
}

const Schedule& find_schedule(std::string_view name)
{
    std::string names;
    for (const Schedule& schedule : schedules()) {
        if (schedule.name == name)
            return schedule;
        names += fmt::format("{}{}", names.empty() ? "" : ", ", schedule.name);
    }
    throw UsageError(fmt::format("there is no schedule '{}'. Choose one of: {}", name, names));
}

} // namespace ungrain

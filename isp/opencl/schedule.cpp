#include "isp/opencl/schedule.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include <fmt/core.h>

#include "base/error.h"

namespace ungrain {
namespace {

constexpr int kMaxTileSide = 1024;
constexpr int kMinGroup = 16;
constexpr int kMaxGroup = 1024;

std::string_view family(std::string_view name)
{
    return name.substr(0, name.find(':'));
}

/// A tile's chroma row, which is half its width, must be an integer number of vectors.
int width_multiple(const Schedule& base)
{
    return std::max(kTileMultiple, 2 * base.lanes);
}

/// Groups of one work-item run different kernel code from larger groups, so a variant cannot switch between
/// the two.
bool is_possible(const Schedule& base, Size tile, int group)
{
    const auto fits = [](int side, int multiple) {
        return side > 0 && side <= kMaxTileSide && side % multiple == 0;
    };
    const bool shared =
        group >= kMinGroup && group <= kMaxGroup && std::has_single_bit(static_cast<unsigned>(group));
    return fits(tile.width, width_multiple(base)) && fits(tile.height, kTileMultiple) &&
           (base.group == 1 ? group == 1 : shared);
}

Schedule make_variant(Schedule base, Size tile, int group)
{
    if (tile != base.tile || group != base.group)
        base.name += fmt::format(":{}x{}:{}", tile.width, tile.height, group);
    base.tile = tile;
    base.group = group;
    return base;
}

/// Takes `separator` and a number from the front of `text`. Returns 0 if they are not there.
int take_number(std::string_view& text, char separator)
{
    int number = 0;
    if (text.starts_with(separator))
        text.remove_prefix(std::from_chars(text.data() + 1, text.data() + text.size(), number).ptr -
                           text.data());
    return number;
}

Schedule parse_variant(const Schedule& base, std::string_view name)
{
    std::string_view rest = name.substr(base.name.size());
    const Size tile{take_number(rest, ':'), take_number(rest, 'x')};
    const int group = take_number(rest, ':');
    if (rest.empty() && is_possible(base, tile, group))
        return make_variant(base, tile, group);
    throw UsageError(fmt::format(
        "there is no schedule '{}'. A variant is as {}:{}x{}:{}, with a tile of multiples of {}x{} up to {}, "
        "and a group of {}",
        name, base.name, base.tile.width, base.tile.height, base.group, width_multiple(base), kTileMultiple,
        kMaxTileSide,
        base.group == 1 ? "1" : fmt::format("a power of two from {} to {}", kMinGroup, kMaxGroup)));
}

} // namespace

std::span<const Schedule> schedules()
{
    static const std::array kSchedules{
        // One work-item walks a tile that fits the cache, in vectors as wide as AVX2's.
        Schedule{.name = "cpu", .lanes = 16, .lane_bits = 16, .group = 1, .tile = {128, 32}},
        // Scalar 32-bit cores with local memory on the chip.
        Schedule{.name = "gpu", .lanes = 1, .lane_bits = 32, .group = 256, .tile = {64, 32}},
        // Cores with packed 16-bit arithmetic, whose local memory is a small cache.
        Schedule{.name = "mobile", .lanes = 4, .lane_bits = 16, .group = 64, .tile = {32, 32}},
    };
    return kSchedules;
}

Schedule find_schedule(std::string_view name)
{
    std::string names;
    for (const Schedule& schedule : schedules()) {
        if (schedule.name == name)
            return schedule;
        if (schedule.name == family(name))
            return parse_variant(schedule, name);
        names += fmt::format("{}{}", names.empty() ? "" : ", ", schedule.name);
    }
    throw UsageError(fmt::format("there is no schedule '{}'. Choose one of: {}", name, names));
}

Schedule wide_schedule(Schedule schedule)
{
    if (schedule.lanes == 4) {
        schedule.lanes = 1;
        schedule.lane_bits = 32;
        schedule.wide = true;
    }
    return schedule;
}

Schedule wider_if_mobile(Schedule schedule)
{
    if (schedule.lanes == 4)
        schedule.tile.width *= 2;
    return schedule;
}

Schedule streaming_schedule(Schedule schedule)
{
    if (schedule.group == 1)
        schedule.tile.width *= 8;
    return wider_if_mobile(schedule);
}

std::vector<Schedule> variants_of(const Schedule& schedule)
{
    const Schedule base = find_schedule(family(schedule.name));
    std::vector<Schedule> variants;
    const auto add = [&](Size tile, int group) {
        if (is_possible(base, tile, group) && (tile != schedule.tile || group != schedule.group))
            variants.push_back(make_variant(base, tile, group));
    };
    const auto [width, height] = schedule.tile;
    add({2 * width, height}, schedule.group);
    add({round_up(width / 2, width_multiple(base)), height}, schedule.group);
    add({width, 2 * height}, schedule.group);
    add({width, round_up(height / 2, kTileMultiple)}, schedule.group);
    add(schedule.tile, 2 * schedule.group);
    add(schedule.tile, schedule.group / 2);
    return variants;
}

} // namespace ungrain

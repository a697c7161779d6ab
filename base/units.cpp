#include "base/units.h"

#include <charconv>
#include <cmath>
#include <span>

#include <fmt/core.h>

#include "base/text.h"

namespace ungrain {
namespace {

struct Unit {
    std::string_view name;
    double factor;
};

// Printing takes the first that fits.
constexpr Unit kByteUnits[] = {{"TiB", 0x1p40}, {"TB", 1e12},  {"GiB", 0x1p30}, {"GB", 1e9},
                               {"MiB", 0x1p20}, {"MB", 1e6},   {"KiB", 0x1p10}, {"kB", 1e3},
                               {"B", 1},        {"T", 0x1p40}, {"G", 0x1p30},   {"M", 0x1p20},
                               {"K", 0x1p10},   {"", 1}};
constexpr Unit kTimeUnits[] = {{"d", 86400}, {"h", 3600}, {"min", 60},  {"s", 1},
                               {"m", 60},    {"sec", 1},  {"ms", 1e-3}, {"", 1}};
constexpr Unit kBitrateUnits[] = {{"Mbit/s", 1e6}, {"kbit/s", 1e3}, {"bit/s", 1},  {"Mbps", 1e6},
                                  {"kbps", 1e3},   {"bps", 1},      {"Mbit", 1e6}, {"kbit", 1e3},
                                  {"M", 1e6},      {"k", 1e3},      {"", 1}};

constexpr double kMaxBytes = 0x1p53; // A double holds every integer up to here.
constexpr double kMaxSeconds = 1e9;  // Safe as 64-bit nanoseconds.

/// 0 if the text is no number with one of these units.
double parse(std::string_view text, std::span<const Unit> units)
{
    text = trim_spaces(text);
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc())
        return 0;
    const std::string name = lower_case(trim_spaces(text.substr(end - text.data())));
    for (const Unit& unit : units)
        if (name == lower_case(unit.name))
            return value * unit.factor;
    return 0;
}

std::string print(double value, std::span<const Unit> units, std::string_view base)
{
    for (const Unit& unit : units)
        if (unit.factor > 1 && value > 0 && std::fmod(value, unit.factor) == 0)
            return fmt::format("{} {}", value / unit.factor, unit.name);
    return fmt::format("{} {}", value, base);
}

} // namespace

std::optional<uint64_t> parse_bytes(std::string_view text)
{
    const double bytes = parse(text, kByteUnits);
    return bytes >= 1 && bytes <= kMaxBytes ? std::optional<uint64_t>(std::llround(bytes)) : std::nullopt;
}

std::optional<double> parse_seconds(std::string_view text)
{
    const double seconds = parse(text, kTimeUnits);
    return seconds > 0 && seconds <= kMaxSeconds ? std::optional(seconds) : std::nullopt;
}

std::optional<uint64_t> parse_bitrate(std::string_view text)
{
    const double bitrate = parse(text, kBitrateUnits);
    return bitrate >= 1e4 && bitrate <= 5e8 ? std::optional<uint64_t>(std::llround(bitrate)) : std::nullopt;
}

std::string print_bitrate(uint64_t bitrate)
{
    return print(static_cast<double>(bitrate), kBitrateUnits, "bit/s");
}

std::string print_bytes(uint64_t bytes)
{
    return print(static_cast<double>(bytes), kByteUnits, "B");
}

std::string print_seconds(double seconds)
{
    return print(seconds, kTimeUnits, "s");
}

} // namespace ungrain

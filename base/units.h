#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ungrain {

/// What the parsers take, for messages and help texts.
inline constexpr std::string_view kBytesForm = "a size above 0, such as 500M, 2 GiB or 1.5GB";
inline constexpr std::string_view kSecondsForm = "a time above 0, such as 90s, 10 min or 1h";
inline constexpr std::string_view kBitrateForm = "a bit rate from 10k to 500M, such as 800k or 4 Mbit/s";

/// As in coreutils, K, M, G and T, and KiB to TiB, are powers of 1024, and kB to TB are powers of 1000.
/// A number alone is bytes. Case does not matter. Empty unless `text` is kBytesForm.
std::optional<uint64_t> parse_bytes(std::string_view text);
/// The units are ms, s, m or min, h and d. A number alone is seconds. Empty unless `text` is kSecondsForm.
std::optional<double> parse_seconds(std::string_view text);
/// k and M are powers of 1000, and a number alone is bits a second. Empty unless `text` is kBitrateForm.
std::optional<uint64_t> parse_bitrate(std::string_view text);

/// In the largest unit that divides the value, so that parsing gives it back.
std::string print_bytes(uint64_t bytes);
std::string print_seconds(double seconds);
std::string print_bitrate(uint64_t bitrate);

} // namespace ungrain

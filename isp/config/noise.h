#pragma once

#include <string>

#include "isp/config/values.h"
#include "isp/noise/profile.h"

namespace ungrain::config {

inline constexpr int kProfileVersion = 1;
inline constexpr int kMaxSigma = 255;
inline constexpr int kMaxBand = 64;

/// Reads the key `noise`. A profile's relative path starts in `folder`, and is stored as an absolute one.
NoiseConfig read_noise(const Node& node, const std::string& folder);

/// The key and its value, as whole lines of YAML.
std::string print_noise(const NoiseConfig& noise);

/// The text of a profile's file, with `indent` before each line.
std::string print_profile(const std::vector<NoiseConfig::Point>& profile, std::string_view indent = "");

} // namespace ungrain::config

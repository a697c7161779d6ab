#pragma once

#include <cstdint>
#include <optional>

#include "isp/config/config.h"

namespace ungrain {

/// Builds the daemon that a configuration describes, runs it to its end, and returns the exit status.
int run_daemon(const Config& config, std::optional<uint64_t> frame_limit);

} // namespace ungrain

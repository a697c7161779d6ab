#pragma once

#include <stop_token>

#include "settings/config.h"

namespace ungrain {

/// Runs `ungraind --compile` on a configuration and waits for it, so that its kernels are in the driver's
/// cache.
///
/// PoCL generates a kernel's code at its first launch, under a lock that every launch takes. In this process,
/// that would hold up the running chain for seconds. Returns whether it has succeeded.
bool compile_in_child(const Config& config, const std::stop_token& stop);

} // namespace ungrain

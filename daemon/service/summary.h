#pragma once

#include <span>
#include <string>

#include "daemon/pipeline/pipeline.h"

namespace ungrain {

/// A run's frames, rate, drops by cause and time for each stage, as lines for people.
std::string summarize(const Pipeline::Statistics& statistics, std::span<const SinkStatus> sinks);

} // namespace ungrain

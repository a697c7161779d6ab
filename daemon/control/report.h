#pragma once

#include <exception>
#include <span>
#include <string>

#include "daemon/pipeline/pipeline.h"
#include "daemon/status.h"

namespace ungrain {

/// For `systemctl status`: one line of valid UTF-8, with no newline.
std::string status_line(const Status& status);
/// A run's frames, rate, drops by cause and time for each stage, as lines for people.
std::string summarize(const Pipeline::Statistics& statistics, std::span<const SinkStatus> sinks);

// Replies of the protocol (docs/control.md), each with its newline.

std::string status_reply(const Status& status);
/// A success reply if `error` is null.
std::string outcome_reply(const std::exception_ptr& error);

} // namespace ungrain

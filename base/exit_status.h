#pragma once

#include <string>
#include <system_error>

#include "base/error.h"

namespace ungrain {

/// How a program ends for this failure, as in sysexits.h.
inline int exit_status_of(const std::exception& error)
{
    return dynamic_cast<const UsageError*>(&error) ? 64 : dynamic_cast<const ConfigError*>(&error) ? 78 : 1;
}

/// Its text. That of a thread which could not start does not name memory by itself.
inline std::string message_of(const std::exception& error)
{
    const auto* system = dynamic_cast<const std::system_error*>(&error);
    if (system && system->code() == std::errc::resource_unavailable_try_again)
        return "cannot start a thread: out of memory, or at the limit on tasks (ulimit -u, TasksMax=)";
    return error.what();
}

} // namespace ungrain

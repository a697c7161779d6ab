#pragma once

#include "settings/config.h"

namespace ungrain {

/// What the command line asks of the daemon.
struct Launch {
    std::optional<std::string> config_file; ///< Or a preset.
    std::vector<std::string> overrides;     ///< They hold at a reload too.
    std::optional<uint64_t> frame_limit;
    char** arguments = nullptr; ///< The whole command line.

    Config load() const;
};

/// Makes the device, the source and the sinks, and runs the service. Returns the exit status.
int run_daemon(const Launch& launch);

/// Builds the chain and no more, which leaves its kernels in the driver's cache.
void compile_kernels(const Config& config);

/// The machine's cameras and displays, as JSON. What cannot be read is logged and left out.
std::string probe_json();

} // namespace ungrain

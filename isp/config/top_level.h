#pragma once

#include <optional>
#include <string>

#include "isp/chain_config.h"
#include "isp/config/values.h"
#include "isp/opencl/route.h"

namespace ungrain::config {

/// The keys at the top of a configuration, which may serve both the daemon and the library. No stage can have
/// one as its id.
Names top_keys();
/// Throws a ConfigError if `root` has any other.
void check_top_keys(const Node& root);

std::string read_device(const Node& node);
std::optional<Route> read_route(const Node& node);

/// The part of a configuration that does not concern sources and sinks.
struct LibraryConfig {
    std::string device = "auto";
    std::optional<Route> route;
    ChainConfig chain;
};

/// `name` is for messages, and its folder is where relative paths start. Throws a ConfigError.
LibraryConfig parse_library_config(std::string_view text, const std::string& name);

} // namespace ungrain::config

#pragma once

#include "media/recording/reader.h"
#include "settings/config.h"
#include "tools/ungrain/commands.h"

/// What a replay takes from a recording, beside its frames.
namespace ungrain::tool {

/// Whether the options leave the chain to the recording, so that the result should equal the live one.
bool follows_recording(const ChainOptions& options);

/// That of -c, or else the recording's first chain and, if this machine has it, its device.
Config config_for(const recording::Reader& reader, const ChainOptions& options);
Config parse_recorded(const recording::ChainState& state, const std::string& name,
                      std::span<const std::string> overrides = {});

/// These warn of whatever keeps a replay from equalling the live run, before it and after it.
void warn_of_setup(const recording::Header& header, const Device& device);
void warn_of_gaps(const recording::Reader& reader);

} // namespace ungrain::tool

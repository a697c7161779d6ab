#pragma once

#include <memory>

#include "media/recording/reader.h"
#include "settings/config.h"
#include "tools/ungrain/commands.h"

/// What a replay takes from a recording, beside its frames.
namespace ungrain::tool {

/// Whether the options leave the chain to the recording, so that the result should equal the live one.
bool follows_recording(const ChainOptions& options);

/// That of -c, or else the recording's first chain and, if this machine has it, its device.
Config config_for(const recording::Reader& reader, const ChainOptions& options);
ChainConfig recorded_chain(const recording::ChainState& state, const std::string& name);

/// Gives the recorded device the recorded schedule, unless the options name one.
std::unique_ptr<Device> open_device_for(const recording::Header& header, const std::string& selector,
                                        const ChainOptions& options);

/// These warn of whatever keeps a replay from equalling the live run, before it and after it.
void warn_of_setup(const recording::Header& header, const Device& device);
void warn_of_gaps(const recording::Reader& reader);

} // namespace ungrain::tool

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "isp/opencl/device.h"
#include "media/clip/reader.h"
#include "media/recording/side_file.h"
#include "tools/ungrain/commands.h"

/// Checks what the command line says of clips and of the device.
namespace ungrain::tool {

/// These throw a UsageError if the options make no sense.
Size size_option(const std::string& text);
ClipOptions clip_options(const InputOptions& options);

/// Throws an Error, which ends with `cure`, unless the frames of the two have one size.
void require_same_size(const ClipReader& a, const ClipReader& b, std::string_view cure);

/// Without a `schedule`, it uses the recorded one if this is the recorded device, and otherwise the tuning.
std::unique_ptr<Device> open_device(const std::string& selector, const std::string& schedule,
                                    const recording::Header* recorded = nullptr);

} // namespace ungrain::tool

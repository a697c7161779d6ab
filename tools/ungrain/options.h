#pragma once

#include <string>
#include <string_view>

#include "media/clip/reader.h"
#include "tools/ungrain/commands.h"

/// Checks what the command line says of clips.
namespace ungrain::tool {

/// These throw a UsageError if the options make no sense.
Size size_option(const std::string& text);
ClipOptions clip_options(const InputOptions& options);

/// Throws an Error, which ends with `cure`, unless the frames of the two have one size.
void require_same_size(const ClipReader& a, const ClipReader& b, std::string_view cure);

} // namespace ungrain::tool

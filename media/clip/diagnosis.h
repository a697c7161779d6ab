#pragma once

#include <string>

#include "media/clip/options.h"
#include "media/clip/signs.h"

namespace ungrain {

/// Looks for signs, in their length and their picture, that the bytes are not laid out as `assumed`, which
/// `options` led to. Returns those signs and the cure, as a clause that may end in a command, or nothing.
std::string diagnose_layout(const RawBytes& bytes, const Layout& assumed, const ClipOptions& options);

} // namespace ungrain

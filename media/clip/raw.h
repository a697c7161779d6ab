#pragma once

#include <string_view>

#include "media/clip/options.h"

namespace ungrain {

/// The layout that `options`, which hold a size, give frames of `format`. Fails if there can be none.
Layout raw_layout(const ClipOptions& options, PixelFormat format);

/// Fails if `options` contradict the layout that the clip `name` states for itself.
void check_agreement(const ClipOptions& options, const Layout& stated, std::string_view name);

} // namespace ungrain

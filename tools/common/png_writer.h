#pragma once

#include <cstdint>
#include <cstdio>
#include <span>
#include <string>

#include "isp/frame.h"

namespace ungrain::tool {

/// Writes a 4:2:0 frame as an RGB picture.
void write_png(const std::string& path, const Layout& layout, ColorSpace color,
               std::span<const uint8_t> frame);
/// To an open file, which messages call `name`.
void write_png(std::FILE* file, const std::string& name, const Layout& layout, ColorSpace color,
               std::span<const uint8_t> frame);

} // namespace ungrain::tool

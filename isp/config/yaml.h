#pragma once

#include <string>
#include <string_view>

#include "base/file.h"
#include "isp/config/values.h"

namespace ungrain::config {

inline constexpr size_t kMaxFileSize = 1 << 20;
/// Why read_whole_file() with that limit failed.
std::string why_unread(const FileText& file);

/// Reads one YAML document without duplicate keys from the file `name`.
Node parse_yaml(std::string_view text, std::string_view name);
/// Reads a value from the command line. Only a list or a map is YAML, so that paths need no quotes.
Node parse_argument(std::string_view text, const std::string& where);

/// `text` as a YAML scalar that reads back the same.
std::string quote(std::string_view text);

} // namespace ungrain::config

#pragma once

#include <string>
#include <string_view>

#include "isp/config/values.h"

namespace ungrain::config {

inline constexpr size_t kMaxFileSize = 1 << 20;

struct FileText {
    std::string text;
    std::string error; ///< Why it cannot be read, or empty.
};

/// Reads a file of a size that a configuration can have.
FileText read_file(const std::string& path);

/// Reads one YAML document without duplicate keys from the file `name`.
Node parse_yaml(std::string_view text, std::string_view name);
/// Reads a value from the command line. Only a list or a map is YAML, so that paths need no quotes.
Node parse_argument(std::string_view text, const std::string& where);

/// `text` as a YAML scalar that reads back the same.
std::string quote(std::string_view text);

} // namespace ungrain::config

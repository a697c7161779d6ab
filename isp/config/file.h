#pragma once

#include <string>
#include <string_view>

namespace ungrain {

namespace config {

inline constexpr size_t kMaxFileSize = 1 << 20;

struct FileText {
    std::string text;
    std::string error; ///< Why it cannot be read, or empty.
};

/// Reads a file of a size that a configuration can have.
FileText read_file(const std::string& path);

} // namespace config

/// The text of a preset or a file, as load_config() finds it. Throws a ConfigError.
std::string config_text(const std::string& file_or_preset);

} // namespace ungrain

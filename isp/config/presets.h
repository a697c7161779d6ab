#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/embedded.h"
#include "isp/config/yaml.h"

namespace ungrain {

std::span<const EmbeddedFile> preset_files();

namespace config {

inline constexpr std::string_view kDefaultPreset = "default";

inline std::string_view preset_name(const EmbeddedFile& file)
{
    return file.name.substr(0, file.name.rfind('.'));
}

inline Names preset_names()
{
    Names names;
    for (const EmbeddedFile& file : preset_files())
        names.push_back(preset_name(file));
    return names;
}

/// The preset's YAML.
inline std::optional<std::string_view> find_preset(std::string_view name)
{
    for (const EmbeddedFile& file : preset_files())
        if (preset_name(file) == name)
            return file.text;
    return std::nullopt;
}

} // namespace config

/// The text of a preset or a file, as load_config() finds it. Throws a ConfigError.
inline std::string config_text(const std::string& file_or_preset)
{
    if (const auto preset = config::find_preset(file_or_preset))
        return std::string(*preset);
    FileText file = read_whole_file(file_or_preset, config::kMaxFileSize);
    if (file.error != 0)
        config::fail(file_or_preset, "cannot read the configuration: " + config::why_unread(file) +
                                         ". Name a YAML file or a preset (" +
                                         list_names(config::preset_names()) + ")");
    return std::move(file.text);
}

} // namespace ungrain

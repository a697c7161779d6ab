#include "isp/config/file.h"

#include <fmt/core.h>

#include "base/file.h"
#include "base/system_error.h"
#include "isp/config/presets.h"

namespace ungrain {

config::FileText config::read_file(const std::string& path)
{
    auto [text, error] = read_whole_file(path, kMaxFileSize);
    return {std::move(text), error == 0 ? "" : error == EFBIG ? "it is over 1 MiB long" : reason(error)};
}

std::string config_text(const std::string& file_or_preset)
{
    if (const auto preset = config::find_preset(file_or_preset))
        return std::string(*preset);
    config::FileText file = config::read_file(file_or_preset);
    if (!file.error.empty())
        config::fail(file_or_preset,
                     fmt::format("cannot read the configuration: {}. Name a YAML file or a preset ({})",
                                 file.error, list_names(config::preset_names())));
    return std::move(file.text);
}

} // namespace ungrain

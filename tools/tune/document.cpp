#include "tools/tune/document.h"

#include <filesystem>

#include <fmt/core.h>

#include "base/file.h"
#include "isp/config/overrides.h"
#include "isp/config/presets.h"
#include "settings/edit.h"

namespace ungrain::tune {

namespace {

namespace fs = std::filesystem;

bool is_file(const std::string& file_or_preset)
{
    std::error_code ignored;
    return !config::find_preset(file_or_preset) && fs::is_regular_file(file_or_preset, ignored);
}

} // namespace

Document::Document(const std::string& file_or_preset, const std::string& output,
                   std::span<const std::string> overrides)
    : Document(file_or_preset, config_text(file_or_preset), output, overrides)
{
}

Document::Document(std::string name, std::string text, const std::string& output,
                   std::span<const std::string> overrides)
    : name_(std::move(name)), original_(std::move(text)), saved_(original_)
{
    const ChainConfig chain = parse_config(original_, name_).chain;
    stages_ = chain.stages;
    start_ = parse_config(original_, name_, overrides);
    noise_ = start_.chain.noise;
    for (const std::string& setting : overrides)
        if (config::Overrides({&setting, 1}, "--set").sets("noise"))
            noise_overrides_.push_back(setting);

    std::error_code ignored;
    if (is_file(name_))
        path_ = name_;
    if (output.empty() || fs::equivalent(output, path_, ignored))
        return;

    path_ = output;
    if (fs::exists(output, ignored))
        throw UsageError(
            fmt::format("{0} exists; go on tuning it with -c {0}, or give -o a new name", output));
    const fs::path folder = fs::absolute(output).parent_path();
    if (!fs::is_directory(folder, ignored))
        throw UsageError(
            fmt::format("cannot save to {}: there is no folder {}; make it first", output, folder.string()));
    // A noise profile is named relative to the file.
    if (parse_config(original_, output).chain.noise.profile != chain.noise.profile)
        throw UsageError(fmt::format(
            "beside {} lies another noise profile than beside {}; save in the same folder", output, name_));
}

std::vector<StageConfig> Document::saved_stages() const
{
    const std::lock_guard lock(mutex_);
    return stages_;
}

std::vector<StageConfig> Document::stages() const
{
    const std::lock_guard lock(mutex_);
    return written_ ? stages_ : start_.chain.stages;
}

Document::Noise Document::noise()
{
    const std::lock_guard lock(mutex_);
    try {
        noise_ = parse_config(read_again(), target(), noise_overrides_).chain.noise;
        return {noise_, ""};
    } catch (const Error& error) {
        return {noise_, error.what()};
    }
}

std::string Document::text(const std::vector<StageConfig>& stages)
{
    const std::lock_guard lock(mutex_);
    try {
        adopt_changes();
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): copying is the way out when saving is refused
    }
    return with_stages(original_, target(), stages);
}

/// Until a new output is first saved, the file that it starts from stands in for it.
std::string Document::read_again() const
{
    std::error_code ignored;
    const bool exists = fs::exists(path_, ignored);
    if (!exists && (written_ || !is_file(name_)))
        return saved_;
    const std::string& path = exists ? path_ : name_;
    FileText file = read_whole_file(path, config::kMaxFileSize);
    if (file.error != 0)
        throw Error(fmt::format("cannot read {}: {}", path, config::why_unread(file)));
    return std::move(file.text);
}

void Document::adopt_changes()
{
    const std::string text = read_again();
    if (text == saved_)
        return;
    std::error_code ignored;
    if (parse_config(text, target()).chain.stages != stages_ && fs::exists(path_, ignored))
        throw Error(
            fmt::format("the chain in {} was changed by another program, so it was not replaced. Move "
                        "that file away and save again, or copy the YAML from here",
                        path_));
    original_ = saved_ = text;
}

void Document::save(const std::vector<StageConfig>& stages,
                    const std::optional<std::vector<StageConfig>>& base)
{
    if (path_.empty())
        throw Error(fmt::format("{} cannot be replaced; copy the YAML, or start again with -o FILE", name_));
    const std::lock_guard lock(mutex_);
    if (base && *base != stages_ && stages != stages_)
        throw Conflict(
            fmt::format("another chain was saved to {} since these edits began, as from another tab, "
                        "so it was not replaced",
                        path_));
    adopt_changes();
    std::string text = with_stages(original_, path_, stages);
    save_atomically(path_, text, "copy the YAML, or start again with -o FILE or the right to write it");
    saved_ = std::move(text);
    stages_ = stages;
    written_ = true;
}

} // namespace ungrain::tune

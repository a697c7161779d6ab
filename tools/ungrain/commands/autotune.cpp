#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include <fmt/core.h>

#include "base/file.h"
#include "base/printable.h"
#include "base/system_error.h"
#include "isp/config/presets.h"
#include "media/clip/names.h"
#include "settings/config.h"
#include "settings/edit.h"
#include "tools/autotune/scorer.h"
#include "tools/autotune/tune.h"
#include "tools/common/print.h"
#include "tools/ungrain/commands.h"
#include "tools/ungrain/options.h"
#include "tools/ungrain/progress.h"
#include "tools/ungrain/warnings.h"

namespace ungrain::tool {

using namespace ungrain::autotune;

namespace {

/// Smaller frames have too few blocks to measure noise in.
constexpr int kLeastMeasuredSide = 64;

/// Whether replacing the output loses nothing but stages, as with the start itself or an earlier result of
/// it.
bool is_replaceable(const std::string& path, const std::string& start)
{
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored) || std::filesystem::is_empty(path, ignored))
        return true;
    try {
        const std::string text = config_text(std::filesystem::absolute(path));
        Config old = parse_config(text, path);
        const Config fresh = parse_config(start, path);
        old.chain.stages = fresh.chain.stages;
        return old == fresh && std::ranges::count(text, '#') <= std::ranges::count(start, '#');
    } catch (const ConfigError&) {
        return false;
    }
}

/// A relative noise profile is looked for beside the file.
bool finds_same_noise(const std::string& path, const std::string& start, const Config& config)
{
    try {
        return parse_config(start, path).chain.noise.profile == config.chain.noise.profile;
    } catch (const ConfigError&) {
        return false;
    }
}

/// All that would make the saving fail or mislead, found before the search and not after it.
void check_output(const AutotuneOptions& options, const Config& config)
{
    const std::string& path = options.output;
    if (path == "-" || raw_format_of(path) || has_extension(path, ".y4m") || has_extension(path, ".jsonl") ||
        std::filesystem::is_directory(path))
        throw UsageError(fmt::format("-o names a configuration file, as tuned.yaml, not '{}'", path));
    const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
    if (::access(folder.c_str(), W_OK) != 0)
        throw Error(fmt::format("cannot write {}: {}; name a file in a folder that you can write to", path,
                                reason()));

    Config unchanged = load_config(options.chain.config);
    unchanged.chain.stages = config.chain.stages;
    if (unchanged != config)
        throw UsageError(
            "autotune saves only stages, so --set may change only those; put the rest in the file");
    const std::string start = config_text(options.chain.config);
    if (!finds_same_noise(path, start, config))
        throw UsageError(fmt::format("{} would not find the noise profile of {}; put it in the same folder",
                                     path, options.chain.config));
    if (!is_replaceable(path, start))
        throw UsageError(
            fmt::format("{0} holds settings, comments or data that would be lost. To tune it, give "
                        "-c {0}; otherwise name another file",
                        path));
}

void check_clips(const AutotuneOptions& options, const ClipReader& clip, const ClipReader* reference)
{
    if (clip.is_same_file(options.output) || (reference && reference->is_same_file(options.output)))
        throw UsageError(fmt::format("-o would overwrite the clip {}; name another file", options.output));
    const Size size = clip.format().layout.size;
    if (const int least = reference ? Scorer::kLeastSide : kLeastMeasuredSide;
        std::min(size.width, size.height) < least)
        throw Error(fmt::format("{} is {}x{}, and tuning {} --reference takes at least {} samples a side",
                                clip.name(), size.width, size.height, reference ? "with" : "without", least));
    if (!reference)
        return;
    require_same_size(clip, *reference, "the reference must be the same clip without noise");
    if (clip.frame_count() && reference->frame_count() && clip.frame_count() != reference->frame_count())
        warn("the clip and the reference differ in length; they are taken to start together");
}

} // namespace

void autotune(const AutotuneOptions& options)
{
    if (options.input.path == "-" && options.reference == "-")
        throw UsageError("only one of the clip and the reference can be standard input");
    const Config config = load_config(options.chain.config, options.chain.overrides);
    if (Knobs(config.chain.stages, options.chain.gain.value_or(1), options.kept).size() == 0 &&
        !config.chain.follows_gain())
        throw UsageError(
            fmt::format("{} leaves nothing to tune: it needs an enabled denoising stage, such as dct, with a "
                        "strength above 0 and without --keep",
                        options.chain.config));
    check_output(options, config);

    ClipOptions layout = clip_options(options.input);
    layout.for_raw_only = !options.reference.empty();
    ClipReader clip(options.input.path, layout);
    warn_of(clip);
    std::optional<ClipReader> reference;
    if (!options.reference.empty())
        warn_of(reference.emplace(options.reference, layout));
    check_clips(options, clip, reference ? &*reference : nullptr);
    warn_if_gain_is_missing(config.chain, options.chain.gain_or(clip.info().gain));

    const auto device = open_device(config.device, options.chain.schedule);
    Material material = load_material(*device, clip, reference ? &*reference : nullptr, options.chain.gain);
    warn_of(clip);
    if (reference)
        warn_of(*reference);
    if (std::ranges::all_of(material.take.frames, [](const auto& pair) { return pair.noisy == pair.clean; }))
        throw UsageError(
            "the reference equals the clip; give the same frames without noise, or no --reference");
    Report report;
    {
        Progress progress = Progress::of_trials(kMaxTrials);
        report = tune_on(*device, material, config.chain, options.kept, options.budget_ms,
                         [&] { progress.advance(); });
    }
    try {
        save_atomically(options.output,
                        with_stages(config_text(options.chain.config), options.output, report.result.stages));
    } catch (const Error&) {
        // The values can still be typed in.
        std::fputs(to_text(report).c_str(), stderr);
        throw;
    }
    print(options.json ? to_json(report, options.output)
                       : to_text(report) + fmt::format("Wrote {}\n", printable(options.output)));
}

} // namespace ungrain::tool

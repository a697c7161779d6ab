#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "base/error.h"
#include "base/file.h"
#include "base/printable.h"
#include "isp/config/noise.h"
#include "isp/config/yaml.h"
#include "media/clip/options.h"
#include "media/series/claims.h"
#include "tools/calibrate/plot.h"
#include "tools/calibrate/report.h"
#include "tools/common/print.h"
#include "tools/ungrain/commands.h"
#include "tools/ungrain/options.h"
#include "tools/ungrain/picture_reader.h"
#include "tools/ungrain/progress.h"
#include "tools/ungrain/warnings.h"

namespace ungrain::tool {

namespace {

using namespace calibration;
namespace fs = std::filesystem;

constexpr double kMinGain = 0.001;
constexpr double kMaxGain = 100'000;

bool is_gain(std::optional<double> gain)
{
    return gain && *gain >= kMinGain && *gain <= kMaxGain;
}

/// Shows warnings as they come, and keeps them for the JSON.
struct Warnings {
    std::vector<std::string> all;

    void add(const std::string& warning) { warn(all.emplace_back(warning)); }
    void add_all(const std::vector<std::string>& warnings)
    {
        for (const std::string& warning : warnings)
            add(warning);
    }
};

struct Clip {
    ClipReader reader;
    std::optional<double> given_gain; ///< Unless its frames state theirs.
};

std::vector<Clip> open_inputs(const CalibrateOptions& options, Warnings& warnings)
{
    if (std::ranges::count(options.clips, "-") > 1)
        throw UsageError("only one of the clips can be standard input");
    ClipOptions described = clip_options(options.raw);
    described.for_raw_only = true;
    std::vector<Clip> clips;
    for (const std::string& path : options.clips) {
        for (const Clip& earlier : clips)
            if (path != "-" && earlier.reader.is_same_file(path))
                warnings.add(fmt::format("the frames of {} count twice, as they are also read with {}", path,
                                         earlier.reader.name()));
        clips.push_back({ClipReader(path, described)});
        warnings.add_all(clips.back().reader.take_warnings());
    }

    const bool any_raw = std::ranges::any_of(clips, [](const Clip& clip) { return clip.reader.is_raw(); });
    const ClipReader& first = clips[0].reader;
    for (const Clip& clip : clips) {
        const ClipFormat& format = clip.reader.format();
        const Size size = format.layout.size;
        if (!any_raw)
            check_agreement(described, format.layout, clip.reader.name());
        if (std::min(size.width, size.height) < kSiteSide)
            throw Error(fmt::format("{0} is {1}x{2}; measuring noise takes at least {3}x{3}",
                                    clip.reader.name(), size.width, size.height, kSiteSide));
        if (size != first.format().layout.size || format.color.range != first.format().color.range)
            warnings.add(
                fmt::format("{} and {} differ in size or range, but a profile holds for one camera mode",
                            first.name(), clip.reader.name()));
    }
    return clips;
}

void assign_gains(std::vector<Clip>& clips, std::vector<double> gains, Warnings& warnings)
{
    for (const double gain : gains)
        if (!is_gain(gain))
            throw UsageError(fmt::format("--gain must be from {} to {}, not {}", kMinGain, kMaxGain, gain));
    std::vector<Clip*> lacking;
    std::string names;
    for (Clip& clip : clips)
        if (!is_gain(clip.reader.info().gain)) {
            lacking.push_back(&clip);
            names += (names.empty() ? "" : ", ") + clip.reader.name();
        }
    if (clips.size() == 1 && lacking.size() == 1 && gains.empty()) {
        warnings.add(fmt::format("{} states no gain, so it is taken as 1; name another with --gain", names));
        gains = {1};
    }
    if (lacking.empty() && !gains.empty())
        throw UsageError("every clip states its own gain; leave out --gain");
    if (gains.size() != lacking.size())
        throw UsageError(fmt::format("give --gain once for each clip that states none, in their order: {}; "
                                     "that takes {}, not {}",
                                     names, lacking.size(), gains.size()));
    for (size_t i = 0; i < gains.size(); ++i)
        lacking[i]->given_gain = gains[i];
}

/// Comes before the long work, and keeps the outputs off the clips and off each other.
void check_outputs(const std::string& profile, const std::string& plot, const std::vector<Clip>& clips)
{
    std::error_code ignored;
    for (const std::string& path : {profile, plot}) {
        if (path.empty() || path == "-" || fs::is_directory(path, ignored))
            throw UsageError(fmt::format("the profile and the plot each need a file's name, not '{}'", path));
        if (const fs::path folder = fs::absolute(path).parent_path(); !fs::is_directory(folder, ignored))
            throw Error(
                fmt::format("cannot write {}: there is no folder {}; make it first", path, folder.string()));
        for (const Clip& clip : clips)
            if (clip.reader.is_same_file(path))
                throw UsageError(fmt::format("writing {} would destroy the input {}; choose another name",
                                             path, clip.reader.name()));
    }
    refuse_to_replace(plot); // The profile may be that of a running daemon.
    if (fs::weakly_canonical(fs::absolute(profile)) == fs::weakly_canonical(fs::absolute(plot)))
        throw UsageError(
            fmt::format("the profile and the plot would both be {}; name another with --plot", plot));
    if (fs::is_regular_file(profile, ignored) && !fs::is_empty(profile, ignored) &&
        ('\n' + read_whole_file(profile, config::kMaxFileSize).text).find("\ngains:") == std::string::npos)
        throw UsageError(fmt::format("{} exists and is no noise profile; choose another name", profile));
}

ClipMeter::Result measure_clip(Clip& clip, Warnings& warnings)
{
    ClipReader& reader = clip.reader;
    PictureReader pictures(reader, reader.format().color);
    ClipMeter meter(reader.format().color.range);
    double gain = clip.given_gain.value_or(1);
    for (Progress progress(reader.frame_count()); pictures.read(); progress.advance()) {
        if (const std::optional<double> stated = reader.info().gain; !clip.given_gain && is_gain(stated))
            gain = *stated;
        meter.add(pictures.picture(), gain);
    }
    warnings.add_all(reader.take_warnings());
    warnings.add_all(pictures.damage());

    ClipMeter::Result result = meter.finish();
    if (!result.bursts.empty())
        return result;
    if (const uint64_t frames = pictures.frames_read(); frames > 1 && result.duplicates == frames - 1)
        throw Error(fmt::format("{}: all frames are the same, so there is no noise to measure; "
                                "record the camera with 'ungrainctl record'",
                                reader.name()));
    throw Error(
        fmt::format("{}: too few frames; it takes {} different ones at one steady gain, and 30 are better",
                    reader.name(), kFewestFrames));
}

std::vector<Fit> fit_clips(std::vector<Clip>& clips, Warnings& warnings)
{
    std::vector<Burst> bursts;
    for (Clip& clip : clips) {
        const ClipMeter::Result result = measure_clip(clip, warnings);
        const std::string& name = clip.reader.name();
        if (result.unsettled > 0)
            warnings.add(fmt::format("{}: the gain changes; frames left out while it settled: {}", name,
                                     result.unsettled));
        for (const Burst& burst : result.bursts) {
            const bool split = result.bursts.size() > 1;
            warnings.add_all(
                judge(burst.tally, split ? fmt::format("{} at gain {:.3g}", name, burst.gain) : name));
            merge(bursts, burst);
        }
    }
    std::vector<Fit> fits;
    std::ranges::transform(bursts, std::back_inserter(fits), fit);
    warnings.add_all(doubts(fits));
    return fits;
}

std::string file_name(const std::string& path)
{
    return fs::path(path).has_filename() ? fs::path(path).filename().string() : path;
}

} // namespace

void calibrate(const CalibrateOptions& options)
{
    Warnings warnings;
    std::vector<Clip> clips = open_inputs(options, warnings);
    const std::string plot_path =
        options.plot.empty() ? fs::path(options.output).replace_extension(".svg").string() : options.plot;
    check_outputs(options.output, plot_path, clips);
    assign_gains(clips, options.gains, warnings);
    const std::vector<Fit> fits = fit_clips(clips, warnings);

    std::string sources;
    for (const Clip& clip : clips)
        sources += (sources.empty() ? "" : ", ") + file_name(clip.reader.name());
    // The profile comes last, so that after any failure the old one still holds.
    save_atomically(plot_path, plot(fits, file_name(options.output), sources));
    save_atomically(options.output, profile_text(fits));

    if (options.json)
        print(to_json(fits, options.output, plot_path, warnings.all));
    else
        print(fmt::format("{}\nWrote {} and {}. To use the profile, put this in the configuration:\n{}",
                          to_table(fits), printable(options.output), printable(plot_path),
                          config::print_noise({.path = fs::absolute(options.output)})));
}

} // namespace ungrain::tool

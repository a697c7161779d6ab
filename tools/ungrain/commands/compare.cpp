#include <algorithm>
#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "isp/pixel_format.h"
#include "media/clip/names.h"
#include "media/clip/options.h"
#include "media/metrics/score.h"
#include "tools/common/print.h"
#include "tools/ungrain/commands.h"
#include "tools/ungrain/options.h"
#include "tools/ungrain/picture_reader.h"
#include "tools/ungrain/progress.h"
#include "tools/ungrain/warnings.h"

namespace ungrain::tool {

namespace {

/// The options describe whichever clips are raw. Of two, a name such as a.nv12 leaves the format to the
/// other.
ClipOptions options_for(const std::string& path, const std::string& other, ClipOptions options)
{
    options.for_raw_only = true;
    if (format_named_by(path) && !has_extension(other, ".y4m") && !is_recording(other, options))
        if (!format_named_by(other) || format_named_by(other) == options.format)
            options.format.reset();
    return options;
}

/// RGB is coded as the other clip is.
PictureReader pictures_of(ClipReader& clip, const ClipReader& other)
{
    if (const PixelFormat format = clip.format().layout.format; info_of(format).sampling != Sampling::Yuv420)
        warn(fmt::format("{} is {}; it is compared after conversion to 4:2:0", clip.name(),
                         to_string(format)));
    return {clip, other.format().color};
}

std::vector<Scores> score_frames(ClipReader& a, ClipReader& b, int64_t frames)
{
    const uint64_t limit = frames > 0 ? frames : UINT64_MAX;
    std::optional<uint64_t> total;
    if (const auto first = a.frame_count(), second = b.frame_count(); first && second)
        total = std::min({*first, *second, limit});

    PictureReader from_a = pictures_of(a, b);
    PictureReader from_b = pictures_of(b, a);
    std::vector<Scores> scores;
    bool more_a = true;
    bool more_b = true;
    for (Progress progress(total); scores.size() < limit; progress.advance()) {
        more_a = from_a.read();
        warn_of(a);
        more_b = from_b.read();
        warn_of(b);
        if (!more_a || !more_b)
            break;
        scores.push_back(score(from_a.picture(), from_b.picture()));
    }
    std::ranges::for_each(from_a.damage(), warn);
    std::ranges::for_each(from_b.damage(), warn);
    if (more_a != more_b)
        warn(fmt::format("{} is longer than {}; compared only as far as frame {}", (more_a ? a : b).name(),
                         (more_a ? b : a).name(), scores.size()));
    return scores;
}

Json as_json(const Score& score)
{
    return {{"mse", score.mse},
            {"psnr_db", std::isinf(score.psnr()) ? Json() : Json(score.psnr())},
            {"ssim", score.ssim ? Json(*score.ssim) : Json()}};
}

Json as_json(const Scores& scores)
{
    return {{"y", as_json(scores.planes[0])},
            {"u", as_json(scores.planes[1])},
            {"v", as_json(scores.planes[2])},
            {"all", as_json(scores.all)}};
}

std::string json_report(Size size, std::span<const Scores> frames)
{
    Json report = {{"width", size.width},
                   {"height", size.height},
                   {"frames", frames.size()},
                   {"overall", as_json(mean(frames))}};
    for (const Scores& frame : frames)
        report["per_frame"].push_back(as_json(frame));
    return json_text(report);
}

std::string table_row(std::string_view label, const Scores& scores)
{
    std::string psnr;
    std::string ssim;
    for (const Score& score : {scores.planes[0], scores.planes[1], scores.planes[2], scores.all}) {
        psnr += fmt::format("{:>8.2f}", score.psnr());
        ssim += score.ssim ? fmt::format("{:8.4f}", *score.ssim) : fmt::format("{:>8}", "-");
    }
    return fmt::format("{:>7}{}  {}\n", label, psnr, ssim);
}

std::string table(std::span<const Scores> frames)
{
    std::string text = "  frame  PSNR Y       U       V     all    SSIM Y       U       V     all\n";
    for (size_t i = 0; i < frames.size(); ++i)
        text += table_row(std::to_string(i + 1), frames[i]);
    return text + table_row("overall", mean(frames));
}

} // namespace

void compare(const CompareOptions& options)
{
    if (options.a == "-" && options.b == "-")
        throw UsageError("only one of the two clips can be standard input");
    const ClipOptions clip = clip_options(options.raw);
    ClipReader a(options.a, options_for(options.a, options.b, clip));
    warn_of(a);
    ClipReader b(options.b, options_for(options.b, options.a, clip));
    warn_of(b);
    // Raw frames state no colour space, so theirs is only a guess.
    const bool stated = !a.is_raw() && !b.is_raw();
    if (stated) {
        check_agreement(clip, a.format().layout, a.name());
        check_agreement(clip, b.format().layout, b.name());
    }
    require_same_size(a, b, "only clips of one size can be compared");
    if (stated && a.format().color != b.format().color)
        warn("the clips differ in range or colour matrix; their code values are compared as they are");
    const std::vector<Scores> frames = score_frames(a, b, options.frames);
    print(options.json ? json_report(a.format().layout.size, frames) : table(frames));
}

} // namespace ungrain::tool

#include "tools/autotune/report.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "isp/config/stages.h"
#include "tools/autotune/grain.h"
#include "tools/common/print.h"

namespace ungrain::autotune {

namespace {

struct Change {
    std::string key, from, to;
};

std::vector<Change> changes(const Report& report)
{
    std::vector<Change> all;
    for (size_t i = 0; i < report.start.stages.size(); ++i) {
        const StageConfig& stage = report.start.stages[i];
        for (const ParamSpec& spec : stage.params.table()) {
            const ParamValue& from = stage.params.get(spec.name);
            const ParamValue& to = report.result.stages[i].params.get(spec.name);
            if (from != to)
                all.push_back({fmt::format("{}.{}", stage.id, spec.name), config::print_param(from),
                               config::print_param(to)});
        }
    }
    return all;
}

std::vector<std::string> left_out(const Report& report)
{
    std::vector<std::string> ids;
    for (const StageConfig& stage : report.start.stages)
        if (stage.enabled && !stage.type->traits.denoises)
            ids.push_back(stage.id);
    return ids;
}

Quality improvement(const Report& report)
{
    return {report.result.quality.luma - report.start.quality.luma,
            report.result.quality.chroma - report.start.quality.chroma};
}

std::string verdict(const Report& report)
{
    switch (report.outcome) {
    case Report::Outcome::Improved: return "";
    case Report::Outcome::Fitted:
        return fmt::format(
            "The start missed the budget of {:g} ms, so fitting it came first; the table shows "
            "what that cost.\n",
            report.budget_ms.value_or(0));
    case Report::Outcome::NoImprovement:
        return "Nothing was clearly better on the held-out data, so the original settings are kept.\n";
    case Report::Outcome::NoNoise:
        return "The clip has almost no noise, so the original settings are kept. Compression hides noise: "
               "use a recording.\n";
    }
    return "";
}

} // namespace

std::string to_text(const Report& report)
{
    std::string text;
    if (report.noise)
        text +=
            fmt::format("The noise measures {:.1f} in luma and {:.1f} in chroma. The scores are those of a "
                        "test scene with such noise.\n",
                        sigma_at(report.noise->luma, report.brightness),
                        sigma_at(report.noise->chroma, report.brightness));
    text += report.frames == 1 ? "PSNR on the half of the frame that was not tuned on"
                               : fmt::format("PSNR on the {} of {} frames that were not tuned on",
                                             report.held_out_frames, report.frames);
    text += fmt::format("; time at {}x{} on {}\n\n{:<8} {:>9} {:>9} {:>11}\n", report.size.width,
                        report.size.height, report.device, "", "luma dB", "chroma dB", "ms a frame");
    text += fmt::format("{:<8} {:9.2f} {:9.2f}\n", "noisy", report.unfiltered.luma, report.unfiltered.chroma);
    for (const auto& [name, entry] : {std::pair("start", &report.start), std::pair("result", &report.result)})
        text += fmt::format("{:<8} {:9.2f} {:9.2f} {:11.2f}\n", name, entry->quality.luma,
                            entry->quality.chroma, entry->ms);
    text += fmt::format("{:<8} {:+9.2f} {:+9.2f}\n\n", "change", improvement(report).luma,
                        improvement(report).chroma);
    for (const Change& change : changes(report))
        text += fmt::format("{:<20} {} -> {}\n", change.key, change.from, change.to);
    for (const std::string& id : left_out(report))
        text += fmt::format("{} is a matter of taste: it is timed, but neither tuned nor scored.\n", id);
    return text + verdict(report);
}

std::string to_json(const Report& report, const std::string& output)
{
    using tool::Json;
    constexpr std::array kOutcomes{"improved", "fitted", "no_improvement", "no_noise"};
    const auto decibels = [](const Quality& quality) {
        return Json{{"luma_db", quality.luma}, {"chroma_db", quality.chroma}};
    };
    const auto entry = [&](const Report::Entry& of) {
        Json json = decibels(of.quality);
        json["ms_per_frame"] = of.ms;
        return json;
    };
    Json changed = Json::array();
    for (const Change& change : changes(report))
        changed.push_back({{"key", change.key}, {"from", change.from}, {"to", change.to}});
    Json noise;
    if (report.noise)
        noise = {{"luma", sigma_at(report.noise->luma, report.brightness)},
                 {"chroma", sigma_at(report.noise->chroma, report.brightness)}};
    return tool::json_text({{"outcome", kOutcomes.at(static_cast<size_t>(report.outcome))},
                            {"output", output},
                            {"device", report.device},
                            {"width", report.size.width},
                            {"height", report.size.height},
                            {"frames", report.frames},
                            {"held_out_frames", report.held_out_frames},
                            {"measured_sigma", noise},
                            {"budget_ms", report.budget_ms ? Json(*report.budget_ms) : Json()},
                            {"noisy", decibels(report.unfiltered)},
                            {"start", entry(report.start)},
                            {"result", entry(report.result)},
                            {"improvement", decibels(improvement(report))},
                            {"changes", changed},
                            {"left_out", left_out(report)},
                            {"trials", report.trials},
                            {"builds", report.builds}});
}

} // namespace ungrain::autotune

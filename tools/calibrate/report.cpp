#include "tools/calibrate/report.h"

#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "isp/config/noise.h"
#include "tools/common/print.h"

namespace ungrain::calibration {

namespace {

using tool::Json;

Json as_json(const PlaneFit& plane)
{
    // As doubles, they would have other digits than in the profile.
    const auto list = [](const std::array<float, 8>& values) {
        Json numbers;
        for (const double value : values)
            numbers.push_back(std::round(value * 100) / 100);
        return numbers;
    };
    return {
        {"sigma", list(plane.noise.sigma)}, {"bands", list(plane.noise.bands)}, {"measured", plane.measured}};
}

Json as_json(const Fit& fit)
{
    const Tally& tally = fit.tally;
    const auto share = [&](double sites) { return std::round(1000 * sites / tally.sites()) / 1000; };
    return {{"gain", fit.gain},
            {"frames", tally.frames},
            {"duplicates", tally.duplicates},
            {"used", share(tally.still)},
            {"moving", share(tally.moving)},
            {"clipped_dark", share(tally.dark)},
            {"clipped_bright", share(tally.bright)},
            {"noiseless", share(tally.frozen)},
            {"flicker", std::round(1000 * tally.flicker) / 1000},
            {"luma", as_json(fit.planes[0])},
            {"chroma", as_json(fit.planes[1])}};
}

} // namespace

std::string profile_text(std::span<const Fit> fits)
{
    std::vector<NoiseConfig::Point> points;
    for (const Fit& fit : fits)
        points.push_back({fit.gain, {fit.planes[0].noise, fit.planes[1].noise}});
    return "# A noise profile from 'ungrain calibrate'. Name this file under 'noise:' in a configuration.\n"
           "# sigma is in code values, where luma is 16, 48 and so on to 240.\n" +
           config::print_profile(points);
}

std::string to_table(std::span<const Fit> fits)
{
    std::string text = "  gain  frames   used  sigma at";
    for (const int brightness : kBrightnesses)
        text += fmt::format("{:6} ", brightness);
    bool filled = false;
    for (const Fit& fit : fits)
        for (size_t plane = 0; plane < kPlaneNames.size(); ++plane) {
            const std::string burst = fmt::format("{:6} {:7} {:4.0f} %", fit.gain, fit.tally.frames,
                                                  100 * fit.tally.still / fit.tally.sites());
            text += fmt::format("\n{:21}  {:8}", plane == 0 ? burst : "", kPlaneNames[plane]);
            for (size_t i = 0; i < kBrightnesses.size(); ++i) {
                const bool measured = fit.planes[plane].measured[i];
                text += fmt::format("{:6.2f}{}", fit.planes[plane].noise.sigma[i], measured ? ' ' : '*');
                filled |= !measured;
            }
        }
    return text + (filled ? "\n* filled in\n" : "\n");
}

std::string to_json(std::span<const Fit> fits, const std::string& profile, const std::string& plot,
                    const std::vector<std::string>& warnings)
{
    Json report = {{"profile", profile}, {"plot", plot}, {"warnings", warnings}};
    for (const Fit& fit : fits)
        report["gains"].push_back(as_json(fit));
    return tool::json_text(report);
}

} // namespace ungrain::calibration

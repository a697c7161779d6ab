#include "tools/calibrate/fit.h"

#include <cmath>
#include <cstdlib>

#include <fmt/core.h>

#include "base/error.h"

namespace ungrain::calibration {

namespace {

/// Blocks times pairs of frames, for a sigma within about 3 %.
constexpr double kFewestBlocks = 40;
/// Noise that persists reads too low, at these by a tenth and a twentieth.
constexpr double kMostPersistence = 1.25;
constexpr double kNotablePersistence = 1.1;
constexpr double kNotableFlicker = 0.02;
/// Of the picture. Chance alone takes less for moving.
constexpr double kNotableShare = 0.01;
/// Kernels divide one band by another.
constexpr double kLeastBand = 0.01;

bool is_measured(const Tally::Bin& bin)
{
    return bin.count >= kFewestBlocks;
}

float to_hundredths(double value)
{
    return static_cast<float>(std::round(value * 100) / 100);
}

struct Point {
    double level, sigma;
};

/// Linear between the points. Beyond them it follows the slope to the end's own brightness, and no further.
double sigma_at(std::span<const Point> points, double level)
{
    if (points.size() == 1)
        return points[0].sigma;
    const auto centre = [](const Point& point) { return std::floor(point.level / 32) * 32 + 16; };
    level = std::clamp(level, centre(points.front()), centre(points.back()));
    size_t above = 1;
    while (above + 1 < points.size() && points[above].level < level)
        ++above;
    const Point& from = points[above - 1];
    const Point& to = points[above];
    // Two points that lie close give a slope that is mostly chance.
    const double run = to.level - from.level;
    const double slope = (to.sigma - from.sigma) / std::max(run, 32.0);
    if (level < from.level)
        return std::max(from.sigma + slope * (level - from.level), from.sigma / 2);
    if (level > to.level)
        return std::max(to.sigma + slope * (level - to.level), to.sigma / 2);
    return std::lerp(from.sigma, to.sigma, (level - from.level) / run);
}

PlaneFit fit_plane(const Tally::Plane& bins)
{
    PlaneFit plane;
    std::vector<Point> points;
    std::array<double, 8> shape{};
    double weights = 0;
    for (size_t i = 0; i < bins.size(); ++i) {
        const Tally::Bin& bin = bins[i];
        plane.measured[i] = is_measured(bin);
        if (!plane.measured[i])
            continue;
        points.push_back({bin.level / bin.count, std::sqrt(bin.variance / bin.count)});
        if (to_hundredths(points.back().sigma) == 0)
            continue;
        weights += bin.count;
        for (size_t band = 0; band < shape.size(); ++band)
            shape[band] += bin.count * bin.bands[band] / bin.variance;
    }
    for (size_t i = 0; i < shape.size(); ++i) {
        plane.noise.sigma[i] = to_hundredths(sigma_at(points, kBrightnesses[i]));
        if (weights > 0)
            plane.noise.bands[i] = to_hundredths(std::max(std::sqrt(shape[i] / weights), kLeastBand));
    }
    return plane;
}

std::string percent(double share)
{
    return fmt::format("{:.0f} %", 100 * share);
}

/// Why the burst is of no use. Empty if it is.
std::string fault_of(const Tally& tally)
{
    const double all = tally.sites();
    const double clipped = tally.dark + tally.bright;
    if (tally.frozen > tally.still + tally.moving)
        return fmt::format("{} of the picture has no noise; give the camera's own frames, neither denoised "
                           "nor compressed",
                           percent(tally.frozen / all));
    // What a temporal filter leaves is uneven, so much of it is taken for motion.
    const bool moves = tally.moving > tally.still;
    if (moves ? tally.moving_persistence > kMostPersistence * tally.moving
              : tally.persistence > kMostPersistence * tally.still)
        return "the noise persists from frame to frame, so the clip was already denoised in time or "
               "compressed, or else the whole scene moves; switch the camera's temporal noise reduction "
               "off, and take a still scene with 'ungrainctl record'";
    if (moves)
        return "the camera or most of the scene moves, or the light flickers in bands; fix the camera in "
               "place, and record a still scene in steady light";
    const auto has_enough = [](const Tally::Plane& bins) { return std::ranges::any_of(bins, is_measured); };
    if (std::ranges::all_of(tally.planes, has_enough))
        return "";
    if (2 * clipped > all)
        return fmt::format(
            "{} of the picture is clipped, which leaves too little to measure; {} the exposure",
            percent(clipped / all), tally.dark > tally.bright ? "lengthen" : "shorten");
    return "there is too little to measure; record more frames, or larger ones";
}

/// As "16, 208 and 240".
std::string list_filled(const PlaneFit& plane)
{
    std::string list;
    auto left = std::ranges::count(plane.measured, false);
    for (size_t i = 0; i < plane.measured.size(); ++i)
        if (!plane.measured[i]) {
            --left;
            list += fmt::format("{}{}", kBrightnesses[i], left > 1 ? ", " : left == 1 ? " and " : "");
        }
    return list;
}

/// Whether the luma of `a` is clearly less noisy than that of `b`, at every brightness that both have.
bool is_quieter(const PlaneFit& a, const PlaneFit& b)
{
    bool compared = false;
    for (size_t i = 0; i < a.measured.size(); ++i)
        if (a.measured[i] && b.measured[i]) {
            if (a.noise.sigma[i] > 0.9F * b.noise.sigma[i])
                return false;
            compared = true;
        }
    return compared;
}

} // namespace

std::vector<std::string> judge(const Tally& tally, const std::string& name)
{
    if (const std::string fault = fault_of(tally); !fault.empty())
        throw Error(fmt::format("{}: {}", name, fault));

    std::vector<std::string> notes;
    const auto note = [&](const std::string& text) { notes.push_back(fmt::format("{}: {}", name, text)); };
    const auto left_out = [&](double sites, std::string_view why) {
        if (sites >= kNotableShare * tally.sites())
            note(fmt::format("{} of the picture {}, and was left out", percent(sites / tally.sites()), why));
    };
    left_out(tally.moving, "is in motion");
    left_out(tally.dark, "is clipped in the shadows");
    left_out(tally.bright, "is clipped in the highlights");
    left_out(tally.frozen, "has no noise");
    if (tally.duplicates > 0)
        note(fmt::format("duplicate frames were left out: {} of {}", tally.duplicates,
                         tally.duplicates + tally.frames));
    if (tally.flicker > kNotableFlicker)
        note(fmt::format("the brightness flickers or drifts by {}, which was evened out; for a surer result "
                         "fix the exposure, and use steady light",
                         percent(tally.flicker)));
    if (tally.persistence > kNotablePersistence * tally.still)
        note("some noise persists from frame to frame, as if denoised in time, so sigma may read up to 10 % "
             "too low");
    return notes;
}

Fit fit(const Burst& burst)
{
    // Three digits keep gains apart that are not nearly equal.
    const double gain = std::strtod(fmt::format("{:.3g}", burst.gain).c_str(), nullptr);
    return {gain, {fit_plane(burst.tally.planes[0]), fit_plane(burst.tally.planes[1])}, burst.tally};
}

std::vector<std::string> doubts(std::span<const Fit> fits)
{
    std::vector<std::string> notes;
    for (size_t i = 0; i < fits.size(); ++i) {
        const auto& [luma, chroma] = fits[i].planes;
        std::string lacking;
        if (luma.measured == chroma.measured) {
            lacking = list_filled(luma);
        } else {
            for (size_t plane = 0; plane < kPlaneNames.size(); ++plane)
                if (const std::string list = list_filled(fits[i].planes[plane]); !list.empty())
                    lacking +=
                        fmt::format("{}{} for {}", lacking.empty() ? "" : ", and ", list, kPlaneNames[plane]);
        }
        if (!lacking.empty())
            notes.push_back(fmt::format("gain {}: the scene has too little of brightness {}; the noise there "
                                        "was filled in",
                                        fits[i].gain, lacking));
        if (i > 0 && is_quieter(luma, fits[i - 1].planes[0]))
            notes.push_back(
                fmt::format("gain {} has less noise than gain {}; check that the gains are in the "
                            "order of the clips",
                            fits[i].gain, fits[i - 1].gain));
    }
    return notes;
}

} // namespace ungrain::calibration

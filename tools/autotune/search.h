#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include "tools/autotune/knobs.h"

namespace ungrain::autotune {

/// The search counts its work and reads no clock, so that it is deterministic. Only getting within a time
/// budget may take more than these.
inline constexpr int kMaxTrials = 240;
inline constexpr int kMaxBuilds = 8; ///< Combinations of integers and choices, besides the initial one.

/// PSNR in dB.
struct Quality {
    double luma = 0;
    double chroma = 0;

    /// The one figure that is searched for, with the 6:1:1 weights that are usual in video coding. Whatever a
    /// plane lacks of `floor` counts ten times more, so that one plane is not improved at the other's
    /// expense.
    double merit(const Quality& floor) const
    {
        return 0.75 * luma + 0.25 * chroma -
               10 * (std::max(floor.luma - luma, 0.0) + std::max(floor.chroma - chroma, 0.0));
    }
};

/// What the search asks about a candidate.
struct Judge {
    std::function<Quality(const Stages&)> quality;
    /// For a frame. It is asked only under a budget, and once for each combination of integers and choices.
    std::function<double(const Stages&)> ms;
};

struct Found {
    Stages stages;
    int trials = 0;
    int builds = 0;
};

/// The best stages that it finds: no worse than the start, unless that misses the budget. Throws an Error if
/// nothing is within the budget.
///
/// 1. Each strength is tried at every doubling of its range, since the start may lie where nothing changes.
/// 2. Each parameter in turn is stepped uphill, and a parabola finds the top. Luma and chroma share a trial.
/// 3. After a step of any other parameter, the strengths are tuned again before the step is judged. That
///    follows ridges, such as the one between NL-means' strength and its floor.
Found search(const Knobs& knobs, const Judge& judge, std::optional<double> budget_ms = {});

} // namespace ungrain::autotune

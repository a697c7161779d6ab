#pragma once

#include <optional>

#include "isp/noise/profile.h"
#include "media/clip/reader.h"
#include "tools/autotune/take.h"
#include "tools/bench/chain_timer.h"

namespace ungrain::autotune {

/// What is kept of the clips.
struct Material {
    Take take;
    bench::FrameLoop loop;           ///< Whole frames, to time on.
    std::optional<FrameNoise> noise; ///< As measured, if there is no reference.
};

/// `reference` is null or of the clip's size, and `gain` overrides the clip's. Throws an Error if either has
/// no frame.
Material load_material(Device& device, ClipReader& clip, ClipReader* reference, std::optional<double> gain);

/// The mean luma of the noisy frames.
float brightness(const Take& take);

/// A take in place of one that has no clean frames: the pattern, as bright as `clip` and at its gain, with
/// `noise` added.
Take stand_in(const Take& clip, const FrameNoise& noise);

} // namespace ungrain::autotune

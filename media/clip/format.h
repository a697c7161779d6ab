#pragma once

#include <optional>

#include "isp/frame.h"

namespace ungrain {

struct Ratio {
    int numerator = 1;
    int denominator = 1;

    double value() const { return static_cast<double>(numerator) / denominator; }
    bool operator==(const Ratio&) const = default;
};

inline constexpr double kMinFps = 0.001;
inline constexpr double kMaxFps = 1000;
/// The rate of a clip that states none, as raw frames cannot.
inline constexpr Ratio kRawRate{30, 1};

/// A frame rate as video files state it: 29.97 becomes 30000/1001. `fps` is at least kMinFps.
Ratio frame_rate(double fps);

/// What holds for every frame of a clip.
struct ClipFormat {
    Layout layout;
    ColorSpace color;
    std::optional<Ratio> rate; ///< Frames a second, if the clip says.
    std::optional<Ratio> pixel_aspect;
    Siting siting = Siting::Center;

    /// The sequence number and time of frame `number`, from 0. Stages act on both, so all that feed a clip to
    /// a chain take them from here.
    FrameInfo frame_info(uint64_t number) const;
    /// The frame that `buffer` holds.
    Frame frame(Buffer& buffer) const;
    bool operator==(const ClipFormat&) const = default;
};

enum class Container { Y4m, Raw };

} // namespace ungrain

#pragma once

#include <span>

#include "media/pattern/canvas.h"

namespace ungrain::pattern {

/// The scene has no borders. A 16:9 picture shows x from -640 to 640, and y from 0 to 720.
inline constexpr float kSceneHeight = 720;
/// A narrower picture shows more sky and water instead of less than this.
inline constexpr float kSceneMinWidth = 960;
inline constexpr float kStreet = 556;
inline constexpr float kWaterline = 588;

/// All that stands still, with its reflection. Placed as a Canvas is.
Layer paint_backdrop(Size size, float scale, float left, float top);

/// Something that crosses the picture, again and again.
struct Mover {
    void (*paint)(Canvas&);
    Box extent;  ///< Of what it paints, around its own origin.
    float x, y;  ///< Where that origin is in frame 0.
    float speed; ///< Units a frame, to the right.
    float sway;  ///< How far it rises and sinks.
};

inline constexpr size_t kMoverCount = 3;

/// From back to front.
std::span<const Mover, kMoverCount> movers();

} // namespace ungrain::pattern

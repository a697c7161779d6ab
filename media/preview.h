#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "isp/chain.h"
#include "isp/frame_copier.h"
#include "isp/scratch_frame.h"

namespace ungrain {

/// Shows the input in place of the result: not at all, everywhere, or in the left half. The stages still run.
enum class Preview { Off, Bypass, Split };
inline constexpr std::array<std::string_view, 3> kPreviewNames{"off", "bypass", "split"};

/// What decides the daemon's picture, and so what a recording notes.
struct LiveChain {
    ChainConfig config;
    Preview preview = Preview::Off;
};

/// Puts a chain's input through only the stages that move pixels, so that it lines up with the result.
class Aligner {
public:
    Aligner(Queue& queue, ChainConfig config, Size input);

    /// The result is valid until the next call. It is `in` itself if no stage moves pixels.
    Frame enqueue(const Frame& in);

private:
    std::optional<ScratchFrame> aligned_;
    std::optional<Chain> chain_;
};

/// Draws the aligned input over its result.
void enqueue_preview(Queue& queue, FrameCopier& copier, Frame in, Frame out, Preview preview);

} // namespace ungrain

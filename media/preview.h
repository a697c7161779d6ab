#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "isp/chain_config.h"
#include "isp/frame_copier.h"

namespace ungrain {

/// Shows the input in place of the result: not at all, everywhere, or in the left half. The stages still run.
enum class Preview { Off, Bypass, Split };
inline constexpr std::array<std::string_view, 3> kPreviewNames{"off", "bypass", "split"};

/// What decides the daemon's picture, and so what a recording notes.
struct LiveChain {
    ChainConfig config;
    Preview preview = Preview::Off;
};

/// Draws `in` over its result. It is not scaled: where the sizes differ, the top left corners meet.
inline void enqueue_preview(Queue& queue, FrameCopier& copier, Frame in, Frame out, Preview preview)
{
    if (preview == Preview::Off)
        return;
    const int width = preview == Preview::Split ? round_up(out.size.width / 2, 2) : out.size.width;
    in.size = out.size = {std::min(in.size.width, width), std::min(in.size.height, out.size.height)};
    copier.enqueue(queue, in, out);
}

} // namespace ungrain

#include "tools/ungrain/bench_input.h"

#include "base/error.h"
#include "media/pattern/pattern.h"
#include "settings/config.h"
#include "tools/ungrain/options.h"
#include "tools/ungrain/warnings.h"

namespace ungrain::tool {

namespace {

using bench::FrameLoop;

/// One frame, used again and again, would stay in a cache that a camera's frames are never in.
constexpr size_t kDistinctFrames = 6;
constexpr Size kPatternSize{1920, 1080};

FrameLoop render_pattern(Device& device, Size size)
{
    FrameLoop loop{{Layout::packed(PixelFormat::Nv12, size), Pattern::kColor}};
    const Layout& layout = loop.format.layout;
    const Pattern pattern(size);
    for (size_t i = 0; i < kDistinctFrames; ++i)
        pattern.render(i, PatternConfig{}.sigma, layout,
                       loop.frames.emplace_back(device, layout.bytes()).memory());
    return loop;
}

FrameLoop read_or_render(Device& device, const InputOptions& options)
{
    const ClipOptions clip = clip_options(options);
    if (options.path.empty()) {
        if (clip.format || clip.stride != 0 || clip.chroma_offset != 0 || clip.range || clip.matrix)
            throw UsageError("--format, --stride, --chroma-offset, --range and --matrix describe --input, "
                             "which is missing");
        return render_pattern(device, clip.size.value_or(kPatternSize));
    }
    ClipReader reader(options.path, clip);
    FrameLoop loop{.format = reader.format(), .gain = reader.info().gain};
    while (loop.frames.size() < kDistinctFrames) {
        SharedBuffer frame(device, loop.format.layout.bytes());
        if (!reader.read(frame.memory()))
            break;
        loop.frames.push_back(std::move(frame));
    }
    warn_of(reader);
    if (loop.frames.empty())
        reader.fail_no_frames();
    return loop;
}

} // namespace

FrameLoop load_loop(Device& device, const ChainConfig& chain, const BenchOptions& options)
{
    FrameLoop loop = read_or_render(device, options.input);
    loop.gain = options.chain.gain_or(loop.gain);
    warn_if_gain_is_missing(chain, loop.gain);
    return loop;
}

} // namespace ungrain::tool

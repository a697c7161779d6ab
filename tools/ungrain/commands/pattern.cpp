#include "media/pattern/pattern.h"

#include <fmt/core.h>

#include "base/error.h"
#include "tools/ungrain/clip_output.h"
#include "tools/ungrain/commands.h"
#include "tools/ungrain/options.h"
#include "tools/ungrain/progress.h"

namespace ungrain::tool {

void pattern(const PatternOptions& options)
{
    constexpr double kMaxSigma = 64;
    const Size size = size_option(options.size);
    if (!(options.sigma >= 0 && options.sigma <= kMaxSigma))
        throw UsageError(fmt::format("--sigma must be from 0 to {}, not {}", kMaxSigma, options.sigma));
    ClipOutput output(options.output, {Layout::packed(PixelFormat::I420, size), Pattern::kColor, kRawRate},
                      options.frames);

    const Pattern scene(size);
    std::vector<uint8_t> frame(output.layout().bytes());
    Progress progress(options.frames);
    for (int64_t number = 0; number < options.frames; ++number) {
        scene.render(number, options.sigma, output.layout(), frame);
        if (!output.write(frame))
            return;
        progress.advance();
    }
}

} // namespace ungrain::tool

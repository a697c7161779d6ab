#include "tests/kernels/pattern_clip.h"

#include "media/metrics/samples.h"
#include "media/pattern/pattern.h"

namespace ungrain::test {

std::vector<Picture> pattern_clip(Size size, int count, double sigma)
{
    const Pattern pattern(size);
    const Layout layout = Layout::packed(PixelFormat::I420, size);
    std::vector<uint8_t> bytes(layout.bytes());
    std::vector<Picture> clip(count);
    for (int frame = 0; frame < count; ++frame) {
        pattern.render(frame, sigma, layout, bytes);
        const HostPicture planes = host_picture(layout, bytes);
        for (int i = 0; i < 3; ++i)
            clip[frame][i] = generate(planes[i].size, [&](int x, int y) { return planes[i].at(x, y); });
    }
    return clip;
}

} // namespace ungrain::test

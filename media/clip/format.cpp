#include "media/clip/format.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ungrain {

Ratio frame_rate(double fps)
{
    for (const int ntsc : {24000, 30000, 48000, 60000, 120000})
        if (std::abs(fps - ntsc / 1001.0) < 0.005)
            return {ntsc, 1001};
    const int thousandths = static_cast<int>(std::lround(fps * 1000));
    const int common = std::gcd(thousandths, 1000);
    return {thousandths / common, 1000 / common};
}

FrameInfo ClipFormat::frame_info(uint64_t number) const
{
    const double seconds = static_cast<double>(number) / rate.value_or(kRawRate).value();
    // A header may state a rate so slow that the time would overflow.
    return {number, std::llround(std::min(seconds * 1e9, 9e18))};
}

Frame ClipFormat::frame(Buffer& buffer) const
{
    Frame result = layout.frame(buffer, color);
    result.siting = siting;
    return result;
}

} // namespace ungrain

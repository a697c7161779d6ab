#include <cmath>

#include "tests/kernels/reference/reference.h"

namespace ungrain::test::reference {
namespace {

double unit(double value)
{
    return std::clamp(value, 0.0, 255.0);
}

double grey(const std::string& map, double r, double g, double b, double dark)
{
    if (map == "red")
        return r;
    if (map == "green")
        return g;
    if (map == "blue")
        return b;
    const double total = r + g + b;
    if (map == "luminance")
        return total / 3;
    if (map == "luminance_ntsc")
        return 0.298936 * r + 0.587043 * g + 0.114021 * b;
    if (total < 3 * dark || total == 0)
        return 128;
    const double scale = 255 / total;
    const double red = scale * (r - (g + b) / 2);
    const double green = scale * (g - (r + b) / 2);
    const double blue = scale * (b - (r + g) / 2);
    const double yellow = -2 * (blue + scale * std::abs(r - g));
    return unit(128 + (map == "red_green" ? unit(red) - unit(green) : unit(blue) - unit(yellow)) / 2);
}

} // namespace

Picture color_map(const Input& in)
{
    const bool full = in.color.range == Range::Full;
    const double kr = in.color.kr();
    const double kb = in.color.kb();
    const Samples map = generate(in.picture[0].size, [&](int x, int y) {
        const double luma = full ? in.picture[0](x, y) : (in.picture[0](x, y) - 16) * 255 / 219;
        const double u = (in.picture[1](x / 2, y / 2) - 128) * (full ? 1 : 255.0 / 224);
        const double v = (in.picture[2](x / 2, y / 2) - 128) * (full ? 1 : 255.0 / 224);
        const double r = luma + 2 * (1 - kr) * v;
        const double b = luma + 2 * (1 - kb) * u;
        const double g = (luma - kr * r - kb * b) / (1 - kr - kb);
        const double value = grey(std::get<std::string>(in.params.get("map")), unit(r), unit(g), unit(b),
                                  in.params.real("dark"));
        return full ? value : 16 + value * 219 / 255;
    });
    const Samples neutral(in.picture[1].size, 128);
    return {map, neutral, neutral};
}

} // namespace ungrain::test::reference

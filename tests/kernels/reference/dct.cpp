#include <cmath>

#include "tests/kernels/reference/lapped.h"
#include "tests/kernels/reference/reference.h"

namespace ungrain::test::reference {
namespace {

Samples denoise(const Samples& plane, const Field& field, const Amount& strength, int levels, int effort)
{
    if (strength.value == 0)
        return plane;
    const auto finest = bands_of(field, strength, 0);
    const double correlation = std::pow(std::max(finest[1] / finest[4], 1.0), 0.25);

    Samples noise({1, 1});
    for (int level = levels - 1; level >= 0; --level) {
        const int side = 1 << level;
        const auto means = [&](int x, int y) {
            double sum = 0;
            for (int dy = 0; dy < side; ++dy)
                for (int dx = 0; dx < side; ++dx)
                    sum += plane(side * x + dx, side * y + dy);
            return sum / square(side);
        };
        const auto sigma = [&](int col, int row) {
            const double here =
                field.at(strength, 4 * (side * col + side / 2), 4 * (side * row + side / 2), 1);
            return here * correlation / side * (level > 0 ? 0.5 : 1);
        };
        const Size size{divide_up(plane.size.width, side), divide_up(plane.size.height, side)};
        noise = find_noise(means, size,
                           {.origin = 1.45,
                            .slope = 0.046,
                            .own = 4,
                            .all = 0.25,
                            .effort = effort,
                            .bands = bands_of(field, strength, level),
                            .sigma = sigma,
                            .cap = Samples({1, 1}, 1),
                            .coarse = noise})
                    .noise;
    }
    return generate(plane.size, [&](int x, int y) { return plane(x, y) - noise(x, y); });
}

} // namespace

Picture dct(const Input& in)
{
    const auto& [y, u, v] = in.picture;
    const Params& params = in.params;
    const int effort = params.integer("effort");
    const auto chroma = [&](const Samples& plane) {
        return denoise(plane, in.noise.chroma, params.amount("chroma"), params.integer("chroma_levels"),
                       effort);
    };
    return {denoise(y, in.noise.luma, params.amount("luma"), params.integer("luma_levels"), effort),
            chroma(u), chroma(v)};
}

} // namespace ungrain::test::reference

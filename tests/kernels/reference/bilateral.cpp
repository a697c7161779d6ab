#include <cmath>

#include "tests/kernels/reference/reference.h"

namespace ungrain::test::reference {
namespace {

Samples denoise(const Samples& plane, const std::vector<Samples>& guides, const Field& field,
                const Amount& strength, const Params& params)
{
    if (strength.value == 0)
        return plane;
    const int radius = params.integer("radius");
    const double sigma_space = params.real("sigma_space");
    return generate(plane.size, [&](int x, int y) {
        const double sigma = field.at(strength, x, y);
        double sum = 0;
        double total = 0;
        for (int dy = -radius; dy <= radius; ++dy)
            for (int dx = -radius; dx <= radius; ++dx) {
                double difference = 0;
                for (const Samples& guide : guides)
                    difference += square(guide(x + dx, y + dy) - guide(x, y));
                const double weight = std::exp(-(dx * dx + dy * dy) / (2 * square(sigma_space)) -
                                               difference / (2 * square(sigma)));
                sum += weight * plane(x + dx, y + dy);
                total += weight;
            }
        return sum / total;
    });
}

} // namespace

Picture bilateral(const Input& in)
{
    const auto& [y, u, v] = in.picture;
    const std::vector guides{u, v, half_size(y, in.params.real("guide"))};
    const auto chroma = [&](const Samples& plane) {
        return denoise(plane, guides, in.noise.chroma, in.params.amount("chroma"), in.params);
    };
    return {denoise(y, {y}, in.noise.luma, in.params.amount("luma"), in.params), chroma(u), chroma(v)};
}

} // namespace ungrain::test::reference

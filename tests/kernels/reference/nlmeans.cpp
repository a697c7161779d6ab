#include <cmath>

#include "tests/kernels/reference/reference.h"

namespace ungrain::test::reference {
namespace {

double patch_distance(const std::vector<Samples>& guides, int patch, int x, int y, int dx, int dy)
{
    double sum = 0;
    for (const Samples& guide : guides)
        for (int py = y - patch; py <= y + patch; ++py)
            for (int px = x - patch; px <= x + patch; ++px)
                sum += square(guide(px + dx, py + dy) - guide(px, py));
    const int planes = guides.size() == 1 ? 1 : 2;
    return sum / (square(2 * patch + 1) * planes);
}

Samples denoise(const Samples& plane, const std::vector<Samples>& guides, const Field& field,
                const Amount& strength, double mix, const Params& params)
{
    if (strength.value == 0)
        return plane;
    const int search = params.integer("search");
    const int patch = params.integer("patch");
    const double floor = params.real("floor");
    return generate(plane.size, [&](int x, int y) {
        const double h = field.at(strength, x, y);
        double sum = 0;
        double total = 0;
        for (int dy = -search; dy <= search; ++dy)
            for (int dx = -search; dx <= search; ++dx) {
                const double distance = patch_distance(guides, patch, x, y, dx, dy);
                const double weight = std::exp(-std::max(distance / square(h) - floor, 0.0));
                sum += weight * plane(x + dx, y + dy);
                total += weight;
            }
        return std::lerp(plane(x, y), sum / total, mix);
    });
}

} // namespace

Picture nlmeans(const Input& in)
{
    const auto& [y, u, v] = in.picture;
    const Params& params = in.params;
    const std::vector guides{u, v, half_size(y, params.real("guide"))};
    const auto chroma = [&](const Samples& plane) {
        return denoise(plane, guides, in.noise.chroma, params.amount("chroma"), params.real("chroma_mix"),
                       params);
    };
    return {denoise(y, {y}, in.noise.luma, params.amount("luma"), params.real("luma_mix"), params), chroma(u),
            chroma(v)};
}

} // namespace ungrain::test::reference

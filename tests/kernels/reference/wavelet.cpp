#include <cmath>

#include "tests/kernels/reference/reference.h"

namespace ungrain::test::reference {
namespace {

Samples denoise(const Samples& plane, const Field& field, const Params& params, std::string_view strength)
{
    constexpr std::array kFalloff{1.0, 0.404052, 0.201943, 0.131685, 0.066785};
    const auto* list = std::get_if<std::vector<Amount>>(&params.get(strength));
    Samples out = plane;
    Samples fine = plane;
    for (int level = 0; level < params.integer("levels"); ++level) {
        const int step = 1 << level;
        const Samples coarse = generate(plane.size, [&](int x, int y) {
            double sum = 0;
            for (int dy = -1; dy <= 1; ++dy)
                for (int dx = -1; dx <= 1; ++dx)
                    sum += (2 - std::abs(dx)) * (2 - std::abs(dy)) * fine(x + dx * step, y + dy * step);
            return sum / 16;
        });
        const Amount& amount = list ? list->at(level) : params.amount(strength);
        const std::array bands{field.band(0, 4), field.band(0, 2), field.band(1, 2), field.band(2, 2),
                               field.band(2, 1)};
        const double share = 1 - params.real("keep");
        out = generate(plane.size, [&](int x, int y) {
            const double threshold = field.at(amount, x, y, bands[level]) * (list ? 1 : kFalloff[level]);
            return out(x, y) - share * std::clamp(fine(x, y) - coarse(x, y), -threshold, threshold);
        });
        fine = coarse;
    }
    return out;
}

} // namespace

Picture wavelet(const Input& in)
{
    const auto& [y, u, v] = in.picture;
    return {denoise(y, in.noise.luma, in.params, "luma"), denoise(u, in.noise.chroma, in.params, "chroma"),
            denoise(v, in.noise.chroma, in.params, "chroma")};
}

} // namespace ungrain::test::reference

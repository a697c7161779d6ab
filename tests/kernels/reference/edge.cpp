#include <cmath>

#include "tests/kernels/reference/reference.h"

namespace ungrain::test::reference {
namespace {

double enhance(const Samples& luma, int x, int y, const Field& field, const Params& params)
{
    const auto bend_at = [&](int cx, int cy, int sx, int sy) {
        return 2 * luma(cx, cy) - luma(cx - sx, cy - sy) - luma(cx + sx, cy + sy);
    };
    const auto bend = [&](int sx, int sy) { return bend_at(x, y, sx, sy); };

    const double in_x = 14 * bend(1, 0) + bend(2, 0) + bend(0, 1);
    const double in_y = 14 * bend(0, 1) + bend(0, 2) + bend(1, 0);
    const double diamond = 2 * (bend(1, 0) + bend(0, 1) + bend(1, 1) + bend(1, -1) + bend(2, 0) + bend(0, 2));
    double box = 0;
    for (int dy = -2; dy <= 2; ++dy)
        for (int dx = -2; dx <= 2; ++dx)
            box += luma(x, y) - luma(x + dx, y + dy);

    double bend_x = 0;
    double bend_y = 0;
    double bend_all = std::abs(bend(2, 1) + bend(2, -1)) / 2;
    for (int dy = -1; dy <= 1; ++dy)
        for (int dx = -1; dx <= 1; ++dx) {
            bend_x += std::abs(bend_at(x + dx, y + dy, 1, 0));
            bend_y += std::abs(bend_at(x + dx, y + dy, 0, 1));
            // The loop meets each direction twice.
            bend_all += (std::abs(bend(dx, dy)) + std::abs(bend(2 * dx, 2 * dy))) / 2;
        }
    if (std::max({bend_x, bend_y, bend_all}) <= field.at(params.amount("threshold"), x, y))
        return luma(x, y);

    double sharpen = diamond;
    double soften = box;
    if (bend_x < std::min(bend_y, bend_all)) {
        sharpen = in_y;
        soften = in_x;
    } else if (bend_y < bend_all) {
        sharpen = in_x;
        soften = in_y;
    }
    const double limit = params.real("limit");
    return luma(x, y) +
           std::clamp((params.real("gain") * sharpen - params.real("smooth") * soften) / 16, -limit, limit);
}

} // namespace

Picture edge(const Input& in)
{
    const Samples& luma = in.picture[0];
    return {generate(luma.size, [&](int x, int y) { return enhance(luma, x, y, in.noise.luma, in.params); }),
            in.picture[1], in.picture[2]};
}

} // namespace ungrain::test::reference

#include "kernels/weights/large.h"
#include "kernels/weights/medium.h"
#include "kernels/weights/small.h"
#include "tests/kernels/reference/lapped.h"
#include "tests/kernels/reference/reference.h"

namespace ungrain::test::reference {
namespace {

/// The means of side x side samples.
Samples reduced(const Samples& plane, int side)
{
    return generate({divide_up(plane.size.width, side), divide_up(plane.size.height, side)},
                    [&](int x, int y) {
                        double sum = 0;
                        for (int i = 0; i < side * side; ++i)
                            sum += plane(side * x + i % side, side * y + i / side);
                        return sum / square(side);
                    });
}

/// `planes` is luma, or U and V.
std::vector<Samples> denoise(std::vector<Samples> planes, const Field& field, const Amount& strength,
                             int levels, int effort)
{
    using namespace weights;
    if (strength.value == 0)
        return planes;
    const size_t kind = planes.size() - 1;
    const Network fine = judge_for(effort, {kFineSmall[kind], kFineMedium[kind], kFineLarge[kind]}, 8);
    const Network coarse =
        judge_for(effort, {kCoarseSmall[kind], kCoarseMedium[kind], kCoarseLarge[kind]}, 8);

    std::vector<Samples> noise;
    for (int level = levels - 1; level >= 0; --level) {
        const int side = 1 << level;
        std::vector<Samples> means = planes;
        for (Samples& plane : means)
            plane = reduced(plane, side);
        const auto sigma = [&](int col, int row) {
            const int depth = std::min(row, divide_up(means[0].size.height, 4) - row);
            const bool at_border = planes.size() == 1 && depth < (effort < 3 ? 3 : 2);
            const double factor = level > 0 ? 1.7 : 1.2;
            return field.at(strength, 4 * side * col, 4 * side * row, 1) / side * (at_border ? factor : 1);
        };
        const Lapped lapped(means, sigma, bands_of(field, strength, level), false);
        const Network& judge = level > 0 ? coarse : fine;
        const auto rule_at = [&](int col, int row) {
            row = lapped.judged_row(row, effort);
            return Rule{judge(lapped.features(col, row, effort > 1)), row};
        };
        noise = lapped.find_noise(effort, rule_at, noise);
    }
    for (size_t i = 0; i < planes.size(); ++i)
        planes[i] = generate(planes[i].size, [&](int x, int y) { return planes[i](x, y) - noise[i](x, y); });
    return planes;
}

} // namespace

Picture dct(const Input& in)
{
    const auto& [y, u, v] = in.picture;
    const Params& params = in.params;
    const int effort = params.integer("effort");
    const auto luma =
        denoise({y}, in.noise.luma, params.amount("luma"), params.integer("luma_levels"), effort);
    const auto chroma =
        denoise({u, v}, in.noise.chroma, params.amount("chroma"), params.integer("chroma_levels"), effort);
    return {luma[0], chroma[0], chroma[1]};
}

} // namespace ungrain::test::reference

#include "tests/support/codec.h"

#include <cmath>
#include <numbers>

namespace ungrain::test {
namespace {

constexpr int kSide = 8;

struct Quantiser {
    double step;
    double slope;    ///< The share of `step` that is added for each frequency, across and down.
    double rounding; ///< 0.5 rounds to the nearest level, and less widens the dead zone.
    int skip;        ///< A block is skipped if the magnitudes of its levels add up to no more.
};

/// The orthonormal DCT of a block, or its inverse.
Samples transform(const Samples& block, bool inverse)
{
    static const Samples basis = generate({kSide, kSide}, [](int x, int u) {
        return std::sqrt((u ? 2.0 : 1.0) / kSide) * std::cos(std::numbers::pi * (x + 0.5) * u / kSide);
    });
    const auto rows_to_columns = [&](const Samples& in) {
        return generate(in.size, [&](int row, int to) {
            double sum = 0;
            for (int from = 0; from < kSide; ++from)
                sum += in(from, row) * (inverse ? basis(to, from) : basis(from, to));
            return sum;
        });
    };
    return rows_to_columns(rows_to_columns(block));
}

/// The residual as the decoder gets it.
Samples quantised(const Samples& residual, const Quantiser& quantiser)
{
    const Samples spectrum = transform(residual, false);
    double total = 0;
    const Samples kept = generate(spectrum.size, [&](int u, int v) {
        const double step = quantiser.step * (1 + quantiser.slope * (u + v));
        const double level = std::floor(std::abs(spectrum(u, v)) / step + quantiser.rounding);
        total += level;
        return std::copysign(level * step, spectrum(u, v));
    });
    return total > quantiser.skip ? transform(kept, true) : Samples(residual.size);
}

void code(Samples& plane, const Samples& prediction, const Quantiser& quantiser)
{
    for (int top = 0; top < plane.size.height; top += kSide)
        for (int left = 0; left < plane.size.width; left += kSide) {
            const Samples residual = generate({kSide, kSide}, [&](int x, int y) {
                return plane(left + x, top + y) - prediction(left + x, top + y);
            });
            const Samples decoded = quantised(residual, quantiser);
            for (int y = top; y < std::min(top + kSide, plane.size.height); ++y)
                for (int x = left; x < std::min(left + kSide, plane.size.width); ++x)
                    plane.at(x, y) =
                        std::clamp(std::round(prediction(x, y) + decoded(x - left, y - top)), 0.0, 255.0);
        }
}

} // namespace

std::vector<Picture> coded_intra(std::vector<Picture> clip, double step)
{
    for (Picture& picture : clip)
        for (Samples& plane : picture)
            code(plane, Samples(plane.size, 128), {step, 0.25, 0.5, 0});
    return clip;
}

std::vector<Picture> coded_inter(std::vector<Picture> clip, double step)
{
    // The roundings are those that encoders commonly use for key frames and for the others.
    for (Samples& plane : clip.at(0))
        code(plane, Samples(plane.size, 128), {step, 0, 1.0 / 3, 0});
    for (size_t frame = 1; frame < clip.size(); ++frame)
        for (int i = 0; i < 3; ++i)
            code(clip[frame][i], clip[frame - 1][i], {step, 0, 1.0 / 6, 2});
    return clip;
}

} // namespace ungrain::test

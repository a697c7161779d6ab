#include "tests/support/footage.h"

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

namespace ungrain::test {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

/// The standard distributions differ between libraries.
double uniform(std::mt19937& random)
{
    return (static_cast<double>(random()) + 0.5) / 4294967296.0;
}

} // namespace

Picture flat_picture(Size size, double level)
{
    return {Samples(size, level), Samples(size.half(), level), Samples(size.half(), level)};
}

Picture landscape(Size size, unsigned seed, double x, double y)
{
    constexpr int kWaves = 24;
    std::mt19937 random(seed);
    Picture picture = flat_picture(size, 128);
    for (int i = 0; i < 3; ++i) {
        const double scale = i ? 2 : 1;
        for (int wave = 0; wave < kWaves; ++wave) {
            const double length = 7 * scale * std::pow(30, wave / (kWaves - 1.0));
            const double angle = wave * 2.4 + uniform(random);
            const double phase = kTurn * uniform(random);
            const double across = kTurn * std::cos(angle) / length;
            const double down = kTurn * std::sin(angle) / length;
            const double height = 2.2 * std::pow(length, 0.35) / scale;
            for (int row = 0; row < picture[i].size.height; ++row)
                for (int col = 0; col < picture[i].size.width; ++col)
                    picture[i].at(col, row) +=
                        height * std::sin(phase + across * (scale * col + x) + down * (scale * row + y));
        }
        for (double& value : picture[i].values)
            value = std::clamp(std::round(value), 0.0, 255.0);
    }
    return picture;
}

Picture noisy(const Picture& clean, const Grain& grain, unsigned seed)
{
    std::mt19937 random(seed);
    const std::array taps{grain.neighbour, 1.0, grain.neighbour};
    const double norm = 1 + 2 * grain.neighbour * grain.neighbour;
    Picture picture;
    for (int i = 0; i < 3; ++i) {
        const Size size = clean[i].size;
        const Samples white = generate({size.width + 2, size.height + 2}, [&](int /*x*/, int /*y*/) {
            const double radius = std::sqrt(-2 * std::log(uniform(random)));
            return radius * std::cos(kTurn * uniform(random));
        });
        const int scale = i ? 2 : 1;
        picture[i] = generate(size, [&](int x, int y) {
            double noise = 0;
            for (int dy = 0; dy < 3; ++dy)
                for (int dx = 0; dx < 3; ++dx)
                    noise += taps[dx] * taps[dy] / norm * white(x + dx, y + dy);
            const double sigma = grain.sigma * grain.by_brightness(clean[0](scale * x, scale * y)) *
                                 grain.by_place(scale * x, scale * y);
            return std::clamp(std::round(clean[i](x, y) + sigma * noise), 0.0, 255.0);
        });
    }
    return picture;
}

FrameNoise uneven_noise()
{
    return {{{3, 4, 5.5F, 7, 8, 7.5F, 6, 4}, {1.4F, 1.2F, 0.9F, 0.7F, 1.7F, 1.5F, 1.3F, 1.1F}},
            {{8, 7, 6, 5, 4.5F, 4, 3.5F, 3}, {1.6F, 1.1F, 0.8F, 0.6F, 2.6F, 1.9F, 1.4F, 1}}};
}

double mean(const Samples& plane)
{
    return std::reduce(plane.values.begin(), plane.values.end()) / static_cast<double>(plane.values.size());
}

double rms_difference(const Samples& a, const Samples& b)
{
    return std::sqrt(mean(generate(a.size, [&](int x, int y) { return std::pow(a(x, y) - b(x, y), 2); })));
}

double psnr(const Samples& a, const Samples& b)
{
    return 20 * std::log10(255 / rms_difference(a, b));
}

} // namespace ungrain::test

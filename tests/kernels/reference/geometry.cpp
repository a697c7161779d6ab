#include <cmath>
#include <numbers>

#include "tests/kernels/reference/reference.h"

namespace ungrain::test::reference {
namespace {

struct Place {
    double x, y; ///< In pixels, from the picture's top left corner.
};

double windowed_sinc(double x)
{
    const auto sinc = [](double t) {
        return t == 0 ? 1 : std::sin(std::numbers::pi * t) / (std::numbers::pi * t);
    };
    return std::abs(x) < 3 ? sinc(x) * sinc(x / 3) : 0;
}

/// Of a plane's first sample.
Place origin_of(int plane, Siting siting)
{
    if (plane == 0)
        return {0.5, 0.5};
    return {siting == Siting::Center ? 1 : 0.5, siting == Siting::TopLeft ? 0.5 : 1};
}

/// The weighted mean around a place, which counts in the plane's samples.
double interpolate(const Samples& plane, Place at, Place widening)
{
    double sum = 0;
    double total = 0;
    for (auto y = static_cast<int>(at.y - 3 * widening.y); y <= at.y + 3 * widening.y; ++y) {
        const double row_weight = windowed_sinc((y - at.y) / widening.y);
        for (auto x = static_cast<int>(at.x - 3 * widening.x); x <= at.x + 3 * widening.x; ++x) {
            const double weight = row_weight * windowed_sinc((x - at.x) / widening.x);
            sum += weight * plane(x, y);
            total += weight;
        }
    }
    return sum / total;
}

} // namespace

Picture geometry(const Picture& picture, const Params& params, Siting siting)
{
    Rectangle crop = std::get<Rectangle>(params.get("crop"));
    if (crop.size.width == 0)
        crop.size = picture[0].size;
    const int degrees = std::stoi(std::get<std::string>(params.get("rotate")));
    const std::string flip = std::get<std::string>(params.get("flip"));
    const bool upright = degrees % 180 == 0;
    const Size turned = upright ? crop.size : Size{crop.size.height, crop.size.width};
    Size size = std::get<Size>(params.get("size"));
    if (size.width == 0)
        size = turned;
    if (size == turned)
        siting = Siting::Center;

    // Undoes the scaling, the flip and the rotation, on a picture whose sides are 1.
    const auto in_crop = [&](Place out) {
        Place at{out.x / size.width, out.y / size.height};
        at = {flip == "horizontal" ? 1 - at.x : at.x, flip == "vertical" ? 1 - at.y : at.y};
        for (int undone = 0; undone < degrees; undone += 90)
            at = {at.y, 1 - at.x};
        return Place{crop.x + at.x * crop.size.width, crop.y + at.y * crop.size.height};
    };
    const Place widening{std::max(1.0, 1.0 * crop.size.width / (upright ? size.width : size.height)),
                         std::max(1.0, 1.0 * crop.size.height / (upright ? size.height : size.width))};

    Picture result;
    for (int i = 0; i < 3; ++i) {
        const int pitch = i == 0 ? 1 : 2;
        const int left = crop.x / pitch;
        const int top = crop.y / pitch;
        const Samples part = generate({(crop.x + crop.size.width - 1) / pitch - left + 1,
                                       (crop.y + crop.size.height - 1) / pitch - top + 1},
                                      [&](int x, int y) { return picture[i](left + x, top + y); });
        const Place origin = origin_of(i, siting);
        result[i] = generate(i == 0 ? size : size.half(), [&](int x, int y) {
            const Place at = in_crop({origin.x + x * pitch, origin.y + y * pitch});
            return interpolate(part, {(at.x - origin.x) / pitch - left, (at.y - origin.y) / pitch - top},
                               widening);
        });
    }
    return result;
}

} // namespace ungrain::test::reference

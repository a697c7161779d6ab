#include "media/pattern/random.h"
#include "media/pattern/scene.h"

namespace ungrain::pattern {

namespace {

constexpr Color kCream = rgb(0xf4ecd8);
constexpr Color kIron = rgb(0x1c1c24);

void paint_balloon(Canvas& canvas)
{
    static constexpr Color kGores[] = {rgb(0xe03830), rgb(0xf8c030), kCream, rgb(0x20a0a8)};
    for (const float side : {-1.0F, -0.35F, 0.35F, 1.0F})
        canvas.line(11 * side, 74, 7 * side, 92, 0.7F, kIron);
    canvas.paint({-8, 91, 8, 103}, [&](float x, float y) {
        return rgb(0xa87040).shaded(1 - 0.3F * canvas.lines(x, 3, 1) - 0.3F * canvas.lines(y, 3, 1));
    });
    canvas.paint({-60, -60, 60, 76}, [&](float x, float y) {
        // A sphere, and the cone that touches it.
        const bool round = y < 37;
        const float radius = round ? std::sqrt(std::max(58 * 58 - y * y, 1.0F)) : 44.7F - 0.86F * (y - 37);
        const float depth = round ? 58 - std::sqrt(x * x + y * y) : 0.76F * (radius - std::abs(x));
        const float across = std::clamp(x / radius, -1.0F, 1.0F);
        const float gore = 4 * std::asin(across) + 8;
        const Color cloth = mix(kGores[(cell(gore) + 3) % 4], kGores[cell(gore) % 4],
                                fraction(gore) < 0.5F ? canvas.cover(fraction(gore) * radius / 4 - 0.5F) : 1);
        const float bulge = 0.5F * fraction(gore) * (1 - fraction(gore));
        return cloth.shaded(0.7F + 0.2F * across + bulge - 0.12F * canvas.lines(y, 11, 0.8F))
            .faded(canvas.cover(depth));
    });
    canvas.glow(0, 80, 18, rgb(0xffe090));
}

void paint_tram(Canvas& canvas)
{
    const Color paint = rgb(0xf0b820);
    canvas.line(-10, -62, 14, -76, 1.5F, kIron);
    canvas.line(14, -76, -4, -88, 1.5F, kIron);
    canvas.line(-14, -88, 6, -88, 1.5F, kIron);
    for (const float x : {-64.0F, -42.0F, 42.0F, 64.0F}) {
        canvas.disc(x, -7, 7, kIron);
        canvas.disc(x, -7, 2.5F, rgb(0x909098));
    }
    canvas.line(-88, -60, 88, -60, 8, rgb(0x686874));
    canvas.paint({-96, -60, 96, -9}, [&](float, float y) {
        return mix(kCream, paint, canvas.cover(y + 31)).shaded(0.95F - (y + 60) / 260);
    });
    for (int seat = 0; seat < 8; ++seat) {
        const float x = 23 * (static_cast<float>(seat) - 3.5F);
        canvas.fill({x - 9.5F, -56, x + 9.5F, -34}, rgb(0x583820));
        canvas.paint({x - 8.5F, -55, x + 8.5F, -35},
                     [](float, float y) { return mix(rgb(0xfff0b8), rgb(0xe8a050), (y + 55) / 20); });
        if (seat % 3 != 1) {
            canvas.disc(x, -45, 3.4F, rgb(0x483030));
            canvas.line(x - 3, -38, x + 3, -38, 6, rgb(0x303048));
        }
    }
    canvas.text("HARBOUR LINE", 0, -21, 9, rgb(0x581818));
    canvas.fill({-99, -13, 99, -9}, kIron);
    canvas.glow(96, -22, 20, rgb(0xfffce0));
}

void paint_boat(Canvas& canvas)
{
    canvas.paint({-70, 0, 70, 22}, [&](float x, float y) {
        const float shadow = saturate((62 - std::abs(x)) / 12) * (1 - y / 22);
        return rgb(0x081020).faded(shadow * (0.65F + 0.6F * turbulence(x / 18, y / 1.8F)));
    });
    canvas.paint({0, -150, 62, -24}, [&](float x, float y) {
        const float down = (y + 150) / 126;
        return mix(kCream, rgb(0xd03830), canvas.lines(y - 0.2F * x + 52, 400, 12))
            .shaded(0.76F + x / 260 - 0.14F * canvas.lines(y - 0.2F * x, 11, 0.8F))
            .faded(canvas.cover(down * (78 - 18 * down) - x));
    });
    canvas.paint({-62, -138, 0, -20}, [&](float x, float y) {
        const float down = (y + 138) / 118;
        return rgb(0xf0d8b8)
            .shaded(0.95F + x / 300 - 0.14F * canvas.lines(y + 0.5F * x, 11, 0.8F))
            .faded(canvas.cover(x + 60 * down) * canvas.cover(-x - 3 - 30 * down * (1 - down)));
    });
    canvas.text("UG", 20, -84, 11, rgb(0x203060));
    canvas.line(0, -156, 0, -14, 2.2F, rgb(0x482c1c));
    canvas.line(0, -23, 62, -23, 2.2F, rgb(0x482c1c));
    canvas.line(0, -146, -70, -16, 0.7F, kIron);
    canvas.paint({-74, -17, 68, 2}, [&](float x, float y) {
        const float depth = std::min(0.6F * (x + 73 - 1.3F * (y + 17)), 67 - x - 0.4F * (y + 17));
        return mix(kCream, rgb(0xa82820), canvas.cover(y + 14))
            .shaded(0.95F - (y + 17) / 60 - 0.2F * canvas.lines(y, 4, 0.7F))
            .faded(canvas.cover(depth));
    });
    canvas.text("LUMA", 34, -7, 6.5F, kCream);
}

constexpr Mover kMovers[] = {
    {paint_balloon, {-60, -60, 60, 104}, 170, 118, 0.37F, 9},
    {paint_tram, {-100, -90, 118, 1}, -420, kStreet, 2.63F, 0},
    {paint_boat, {-74, -158, 70, 22}, 400, 672, -0.81F, 2},
};

} // namespace

std::span<const Mover, kMoverCount> movers()
{
    return kMovers;
}

} // namespace ungrain::pattern

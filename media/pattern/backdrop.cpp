#include "media/pattern/random.h"
#include "media/pattern/scene.h"

namespace ungrain::pattern {

namespace {

constexpr float kSunX = 400;
constexpr float kSunY = 352;
/// Houses and hills hide the sky below this.
constexpr float kHorizon = 470;
constexpr float kTownEnd = 290;
constexpr float kHouseWidth = 132;
constexpr Color kLamplight = rgb(0xffd98a);
constexpr Color kChalk = rgb(0xf0e8d8);

void paint_sky(Canvas& canvas)
{
    const Box view = canvas.view();
    canvas.paint({view.left, view.top, view.right, kHorizon}, [](float x, float y) {
        const Color high = mix(rgb(0x16265c), rgb(0x6f6aa8), y / 220);
        const Color sky = mix(high, rgb(0xffa868), (y - 150 + 0.08F * (x - kSunX)) / 240);
        const float cloud = turbulence(x / 260, (y + 0.06F * x) / 42, 5) - 0.08F;
        return mix(sky, mix(rgb(0xa87aa4), rgb(0xffd0a0), y / 300), cloud * 2.2F * saturate(y / 170));
    });
    for (int star = 0; star < 90; ++star)
        canvas.disc(1400 * uniform(star, 1) - 700, 150 * uniform(star, 2) * uniform(star, 3), 0.8F,
                    kChalk.faded(0.25F + 0.7F * uniform(star, 4)));
    canvas.glow(kSunX, kSunY, 300, rgb(0xffe0a0));
    canvas.disc(kSunX, kSunY, 30, rgb(0xfffae6));
}

void paint_hills(Canvas& canvas, float level, float relief, Color color, float roughness)
{
    const Box view = canvas.view();
    canvas.paint({kTownEnd - 8, level - relief, view.right, kStreet}, [&](float x, float y) {
        const float depth = y - level - relief * turbulence(x / 170, level, 6);
        if (canvas.cover(depth) == 0)
            return color.faded(0);
        const float texture = turbulence(x / 9, y / 6, 3);
        return mix(color.shaded(1 + roughness * texture), rgb(0xd8907c), depth / 260)
            .faded(canvas.cover(depth));
    });
}

/// Courses of bricks, tiles or stones, each of its own shade.
Color masonry(const Canvas& canvas, float x, float y, float width, float height, Color color, float joint)
{
    const int course = cell(y / height);
    const float along = x + (course % 2 == 0 ? 0 : width / 2);
    const float in_joint = std::max(canvas.lines(y, height, 0.9F), canvas.lines(along, width, 0.9F));
    return mix(color.shaded(0.91F + 0.16F * uniform(cell(along / width), course)), color.shaded(joint),
               in_joint);
}

void paint_window(Canvas& canvas, const Box& box, bool lit)
{
    canvas.fill({box.left - 2, box.bottom, box.right + 2, box.bottom + 3}, rgb(0).faded(0.35F));
    canvas.fill(box, kChalk.shaded(0.9F));
    const float width = box.right - box.left;
    const float height = box.bottom - box.top;
    canvas.paint(box.inset(2), [&](float x, float y) {
        const float down = (y - box.top) / height;
        const Color glass =
            lit ? mix(kLamplight, rgb(0xf09a40), down) : mix(rgb(0x56608c), rgb(0x1a2036), down);
        const float bars =
            std::max(canvas.lines(x - box.left, width / 2, 1.3F), canvas.lines(y - box.top, height / 3, 1));
        return mix(glass, lit ? rgb(0x70482c) : kChalk.shaded(0.8F), bars);
    });
}

void paint_shop(Canvas& canvas, int number, float middle)
{
    static constexpr std::string_view kNames[][2] = {
        {"BAKERY", "FRESH BREAD DAILY"}, {"CAMERAS", "LENSES FILM REPAIRS"}, {"HOTEL", "ROOMS WITH A VIEW"},
        {"UNGRAIN", "CLEAN PICTURES"},   {"BOOKS", "MAPS AND SEA CHARTS"},   {"CAFE", "OPEN UNTIL MIDNIGHT"},
        {"FISH", "CATCH OF THE DAY"},
    };
    static constexpr Color kBoards[] = {rgb(0x1c3c34), rgb(0x7c2028), rgb(0x1c2850)};
    const auto& [name, motto] = kNames[number % std::size(kNames)];
    const Color board = kBoards[number % std::size(kBoards)];

    canvas.fill({middle - 58, 468, middle + 58, kStreet}, board);
    canvas.text(name, middle, 480, 13, rgb(0xf8e0a0));
    canvas.text(motto, middle, 495, 6, kChalk);
    paint_window(canvas, {middle - 52, 514, middle + 20, 548}, true);
    paint_window(canvas, {middle + 28, 514, middle + 52, kStreet}, number % 2 == 0);
    canvas.paint({middle - 62, 502, middle + 62, 522}, [&](float x, float y) {
        const float across = (x - middle) / (1 + (y - 502) / 200);
        const float hem = 517 + 3 * std::abs(std::sin(across * 3.1416F / 5 + 1.5708F));
        return mix(kChalk, board.shaded(1.7F), canvas.lines(across, 10, 5))
            .shaded(0.7F + (y - 502) / 65)
            .faded(canvas.cover(hem - y) * canvas.cover(56 - std::abs(across)));
    });
}

/// Houses are numbered leftwards from the end of the town.
void paint_house(Canvas& canvas, int number)
{
    static constexpr Color kWalls[] = {rgb(0xdca43c), rgb(0x4478a4), rgb(0xb04830), rgb(0xd8c8a8),
                                       rgb(0x44886c), rgb(0xd47440), rgb(0x94587c)};
    const Color wall = kWalls[number % std::size(kWalls)];
    const float right = kTownEnd - kHouseWidth * static_cast<float>(number);
    const float left = right - kHouseWidth;
    const float middle = (left + right) / 2;
    const int floors = 2 + (number * 2 % 3 + number % 2 + 1) / 2;
    const float eaves = 458 - 44 * static_cast<float>(floors);
    const bool gabled = number % 2 == 1;

    canvas.paint({right - 38, eaves - 62, right - 24, eaves},
                 [&](float x, float y) { return masonry(canvas, x, y, 7, 3.5F, rgb(0x7c4034), 0.6F); });
    canvas.paint({left - 4, eaves - 72, right + 4, eaves + 1}, [&](float x, float y) {
        const float aside = std::abs(x - middle);
        const float depth = gabled ? 0.7F * (y - eaves + 70 - aside)
                                   : std::min(y - eaves + 48, 69 - aside + 0.35F * (y - eaves));
        const Color tiles =
            masonry(canvas, x, y, 5, 5, number % 4 == 0 ? rgb(0x9c4830) : rgb(0x484c60), 0.55F);
        const Color gable = mix(kChalk, masonry(canvas, x, y, 10, 4, wall, 0.75F), canvas.cover(depth - 4));
        return (gabled ? gable : tiles).faded(canvas.cover(depth));
    });
    canvas.paint({left, eaves, right, kStreet}, [&](float x, float y) {
        const Color face = number % 3 == 1 && !gabled ? wall.shaded(1 - 0.25F * canvas.lines(x, 5, 1))
                                                      : masonry(canvas, x, y, 10, 4, wall, 0.75F);
        const float corner = 0.3F * saturate(1 - (x - left) / 7);
        return face.shaded(1 - (y - eaves) / 800 - corner + 0.07F * turbulence(x / 25, y / 40, 2));
    });
    if (!gabled)
        canvas.fill({left - 3, eaves, right + 3, eaves + 4}, kChalk.shaded(0.85F));
    paint_window(canvas, {middle - 9, eaves - 34, middle + 9, eaves - 10}, number % 3 == 0);
    for (int window = 0; window < 3 * floors; ++window) {
        const int floor = window / 3;
        const float x = middle + 38 * static_cast<float>(window % 3 - 1);
        const float y = eaves + 15 + 44 * static_cast<float>(floor);
        paint_window(canvas, {x - 10, y, x + 10, y + 29}, uniform(number, window) < 0.45F);
    }
    paint_shop(canvas, number, middle);
}

void paint_lighthouse(Canvas& canvas, float middle)
{
    canvas.paint({middle - 32, 340, middle + 32, kStreet}, [&](float x, float y) {
        const float radius = 16 + (y - 340) / 16;
        const float across = (x - middle) / radius;
        const Color band = mix(kChalk, rgb(0xc03028), canvas.lines(y + 9 * across, 64, 32));
        return masonry(canvas, x, y, 9, 5, band, 0.85F)
            .shaded(0.72F - 0.26F * across)
            .faded(canvas.cover(radius - std::abs(x - middle)));
    });
    const Color iron = rgb(0x242434);
    canvas.disc(middle, 312, 14, iron);
    canvas.line(middle, 286, middle, 300, 1.5F, iron);
    paint_window(canvas, {middle - 13, 311, middle + 13, 338}, true);
    canvas.glow(middle, 322, 70, rgb(0xfff4d0));
    canvas.paint({middle - 24, 326, middle + 24, 342}, [&](float x, float y) {
        return iron.faded(y < 327.5F || y > 337 ? 1 : canvas.lines(x - middle, 4.7F, 1));
    });
}

void paint_quay(Canvas& canvas)
{
    const Box view = canvas.view();
    const Color iron = rgb(0x1c1c28);
    canvas.paint({kTownEnd, kStreet - 22, view.right, kStreet}, [&](float x, float y) {
        return iron.faded(std::max(canvas.lines(x, 6, 1.2F), canvas.lines(y - kStreet + 21, 16, 2)));
    });
    canvas.paint({view.left, kStreet, view.right, view.bottom}, [&](float x, float y) {
        const float light = y < kStreet + 4 ? 1.35F : 1 - saturate((y - kStreet) / 60);
        return masonry(canvas, x, y, 22, 8, rgb(0x84787c), 0.5F)
            .shaded(light + 0.2F * turbulence(x / 2, y / 2));
    });
    for (const float x : {-502.0F, -238.0F, 26.0F, 330.0F, 470.0F}) {
        canvas.line(x, 478, x, kStreet, 2.4F, iron);
        canvas.glow(x, 472, 46, kLamplight);
        canvas.disc(x, 472, 5.5F, rgb(0xfffcf0));
    }
}

void paint_land(Canvas& canvas)
{
    paint_sky(canvas);
    paint_hills(canvas, 392, 70, rgb(0x8c6490), 0.07F);
    paint_hills(canvas, 448, 55, rgb(0x544874), 0.2F);
    paint_hills(canvas, 505, 40, rgb(0x24384c), 0.6F);
    const int first = std::max(0, cell((kTownEnd - canvas.view().right) / kHouseWidth) - 1);
    for (int house = cell((kTownEnd - canvas.view().left) / kHouseWidth) + 1; house >= first; --house)
        paint_house(canvas, house);
    paint_lighthouse(canvas, 556);
    paint_quay(canvas);
}

/// Replaces what lies below the waterline by the rippled image of what lies above.
void reflect(Bitmap& bitmap, float scale, float left, float top, float water)
{
    const float shore = (kWaterline - top) * scale;
    const int first = std::max(1, static_cast<int>(std::lround(shore)));
    const auto sample = [&](float column, float row) {
        const float x = std::clamp(column, 0.0F, static_cast<float>(bitmap.size.width - 1));
        const uint8_t* from = &bitmap.values[bitmap.index(0, std::clamp(cell(row), 0, first - 1))];
        return std::lerp(static_cast<float>(from[cell(x)]),
                         static_cast<float>(from[std::min(cell(x) + 1, bitmap.size.width - 1)]), fraction(x));
    };
    for (int row = first; row < bitmap.size.height; ++row) {
        const float depth = static_cast<float>(row - first) / scale;
        // Waves grow towards the viewer.
        const float wave_row = 60 * std::log(1 + depth / 110);
        for (int column = 0; column < bitmap.size.width; ++column) {
            const float x = left + static_cast<float>(column) / scale;
            const float wave = turbulence(x / (26 + depth / 5), wave_row, 2);
            const float from_x = static_cast<float>(column) + wave * (5 + depth / 7) * scale;
            const float from_y = shore - (2.1F * depth + wave * (4 + depth / 5)) * scale;
            const float image = (sample(from_x, from_y) + sample(from_x, from_y - 1.5F * scale)) / 2;
            bitmap.values[bitmap.index(column, row)] =
                static_cast<uint8_t>(std::lerp(image, water, saturate(0.42F + 0.25F * wave)) + 0.5F);
        }
    }
}

} // namespace

Layer paint_backdrop(Size size, float scale, float left, float top)
{
    Layer layer = paint_layer(size, scale, left, top, true, paint_land);
    const auto water = to_yuv(rgb(0x10244a));
    for (size_t plane = 0; plane < layer.size(); ++plane)
        reflect(layer[plane], plane == 0 ? scale : scale / 2, left, top, water[plane]);
    return layer;
}

} // namespace ungrain::pattern

// The pattern as it is would teach a search that most things are smooth and still, and so to blur and to
// average for ever. Here it gets texture, and most of it drifts, in a way that no block follows exactly.

#include "tools/autotune/material.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "media/metrics/samples.h"
#include "media/pattern/pattern.h"
#include "media/pattern/random.h"
#include "tools/autotune/grain.h"

namespace ungrain::autotune {

namespace {

constexpr Size kSize{352, 288};
/// The scene is painted twice as fine, so that it stays sharp between samples, and with room to drift into.
constexpr Size kCanvas{2 * (kSize.width + 48), 2 * (kSize.height + 24)};
/// The columns that stand still, as before a fixed camera.
constexpr int kStillColumns = 112;
/// The height of the texture in code values, for luma and for chroma.
constexpr float kLumaTexture = 24;
constexpr float kChromaTexture = 3;

float mean(const Pixels& pixels, Size size)
{
    return static_cast<float>(std::accumulate(pixels.data(), pixels.data() + size.area(), 0.0) /
                              static_cast<double>(size.area()));
}

/// Patches of detail at all scales, between smooth areas, for each sample of the canvas.
std::vector<float> make_texture()
{
    std::vector<float> texture;
    for (int plane = 0; plane < 3; ++plane) {
        const Size size = plane == 0 ? kCanvas : kCanvas.half();
        const float patch = plane == 0 ? 90 : 45;
        for (int row = 0; row < size.height; ++row)
            for (int column = 0; column < size.width; ++column) {
                const auto x = static_cast<float>(column);
                const auto y = static_cast<float>(row);
                const auto shift = static_cast<float>(100 * plane);
                const float amount = std::max(0.6F + 2.5F * pattern::turbulence(x / patch, y / patch), 0.1F);
                const float detail = pattern::turbulence(x / 9 + shift, y / 9, 3);
                texture.push_back(amount * detail * (plane == 0 ? kLumaTexture : kChromaTexture));
            }
    }
    return texture;
}

/// What the camera sees of a canvas at `time`.
Pixels film(const Pixels& canvas, const std::vector<float>& texture, float time)
{
    Pixels pixels;
    const HostPicture planes = host_picture(Layout::packed(PixelFormat::I420, kCanvas), canvas);
    for (size_t plane = 0; plane < planes.size(); ++plane) {
        const Samples& from = planes[plane];
        const int step = plane == 0 ? 1 : 2;
        const float scale = 2 / static_cast<float>(step);
        const auto at = [&](int x, int y) {
            const size_t index = from.data - canvas.data() + y * from.stride + x;
            return static_cast<float>(canvas[index]) + texture[index];
        };
        for (int row = 0; row < kSize.height; row += step)
            for (int column = 0; column < kSize.width; column += step) {
                const float moved = column < kStillColumns ? 0 : time;
                const auto x = static_cast<float>(column);
                const auto y = static_cast<float>(row);
                const float u = scale * (x + moved * (1.7F + 0.8F * std::sin(y / 23)));
                const float v = scale * (y + moved * (0.7F + 0.6F * std::sin(x / 31)));
                const auto along = [&](int line) {
                    return std::lerp(at(pattern::cell(u), line), at(pattern::cell(u) + 1, line),
                                     pattern::fraction(u));
                };
                const float value =
                    std::lerp(along(pattern::cell(v)), along(pattern::cell(v) + 1), pattern::fraction(v));
                pixels.push_back(static_cast<uint8_t>(std::clamp(value + 0.5F, 0.0F, 255.0F)));
            }
    }
    return pixels;
}

/// Bends the tones so that `from` becomes `to`. Unlike an offset, this clips nothing.
void expose(std::span<uint8_t> luma, float from, float to)
{
    const float gamma = std::log(std::clamp(to, 24.0F, 220.0F) / 255) / std::log(from / 255);
    std::array<uint8_t, 256> curve;
    for (size_t level = 0; level < curve.size(); ++level)
        curve[level] =
            static_cast<uint8_t>(std::lround(255 * std::pow(static_cast<float>(level) / 255, gamma)));
    for (uint8_t& sample : luma)
        sample = curve[sample];
}

} // namespace

float brightness(const Take& take)
{
    float sum = 0;
    for (const Take::Pair& frame : take.frames)
        sum += mean(frame.noisy, take.size);
    return sum / static_cast<float>(take.frames.size());
}

Take stand_in(const Take& clip, const FrameNoise& noise)
{
    const Pattern pattern(kCanvas);
    const Layout layout = Layout::packed(PixelFormat::I420, kCanvas);
    const std::vector<float> texture = make_texture();
    const Grain grain(noise);
    const float wanted = brightness(clip);

    Take take{kSize, clip.color};
    Pixels canvas(layout.bytes());
    float own = 0;
    for (int number = 0; number < static_cast<int>(kTakeFrames); ++number) {
        pattern.render(number, 0, layout, canvas);
        if (number == 0)
            own = mean(canvas, kCanvas);
        Pixels clean = film(canvas, texture, static_cast<float>(number));
        expose(std::span(clean).first(kSize.area()), own, wanted);
        FrameInfo info = clip.frames.back().info;
        info.sequence = number;
        take.frames.push_back({grain.added_to(clean, kSize, number), std::move(clean), info});
    }
    return take;
}

} // namespace ungrain::autotune

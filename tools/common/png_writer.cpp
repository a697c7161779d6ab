#include "tools/common/png_writer.h"

#include <algorithm>
#include <vector>

#include <fmt/core.h>
#include <png.h>

#include "base/system_error.h"
#include "isp/coefficients.h"

namespace ungrain::tool {

namespace {

/// The second nearest chroma sample to a luma position; it weighs a quarter.
int farther(int position, int count)
{
    return std::clamp(position / 2 + (position % 2 == 0 ? -1 : 1), 0, count - 1);
}

uint8_t to_byte(double value)
{
    return static_cast<uint8_t>(std::clamp(value + 0.5, 0.0, 255.0));
}

png_image describe(Size size)
{
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = size.width;
    image.height = size.height;
    image.format = PNG_FORMAT_RGB;
    image.flags = PNG_IMAGE_FLAG_FAST;
    return image;
}

std::vector<uint8_t> to_rgb(const Layout& layout, ColorSpace color, std::span<const uint8_t> frame)
{
    const Coefficients<double> k(color);
    const double luma_gain = 255 / k.luma_range;
    const double chroma_gain = 255 / k.chroma_range;
    const double per_kg = 1 / k.kg;

    const Size half = layout.size.half();
    const bool interleaved = layout.format == PixelFormat::Nv12;
    const size_t step = interleaved ? 2 : 1;
    const size_t u_to_v = interleaved ? 1 : layout.chroma_stride * half.height;
    std::vector<uint8_t> rgb(3 * layout.size.area());
    uint8_t* to = rgb.data();
    for (int y = 0; y < layout.size.height; ++y) {
        const uint8_t* near_row = &frame[layout.chroma_offset + layout.chroma_stride * (y / 2)];
        const uint8_t* far_row =
            &frame[layout.chroma_offset + layout.chroma_stride * farther(y, half.height)];
        for (int x = 0; x < layout.size.width; ++x) {
            const auto chroma = [&](size_t offset) {
                const size_t near = offset + step * (x / 2);
                const size_t far = offset + step * farther(x, half.width);
                const int sum = 9 * near_row[near] + 3 * (near_row[far] + far_row[near]) + far_row[far];
                return (sum / 16.0 - 128) * chroma_gain;
            };
            const double luma = (frame[y * layout.luma_stride + x] - k.black) * luma_gain;
            const double blue = luma + k.u_to_blue * chroma(0);
            const double red = luma + k.v_to_red * chroma(u_to_v);
            *to++ = to_byte(red);
            *to++ = to_byte((luma - k.kr * red - k.kb * blue) * per_kg);
            *to++ = to_byte(blue);
        }
    }
    return rgb;
}

} // namespace

void write_png(const std::string& path, const Layout& layout, ColorSpace color,
               std::span<const uint8_t> frame)
{
    const std::vector<uint8_t> rgb = to_rgb(layout, color, frame);
    png_image image = describe(layout.size);
    if (png_image_write_to_file(&image, path.c_str(), 0, rgb.data(), 0, nullptr) == 0)
        throw Error(fmt::format("cannot write {}: {}", path, static_cast<const char*>(image.message)));
}

void write_png(std::FILE* file, const std::string& name, const Layout& layout, ColorSpace color,
               std::span<const uint8_t> frame)
{
    const std::vector<uint8_t> rgb = to_rgb(layout, color, frame);
    png_image image = describe(layout.size);
    if (png_image_write_to_stdio(&image, file, 0, rgb.data(), 0, nullptr) == 0 || std::fflush(file) != 0)
        throw Error(fmt::format("cannot write {}: {}", name,
                                std::ferror(file) ? reason() : static_cast<char*>(image.message)));
}

} // namespace ungrain::tool

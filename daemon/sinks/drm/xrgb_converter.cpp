#include "daemon/sinks/drm/xrgb_converter.h"

#include <array>
#include <cmath>

#include "daemon/sinks/drm/fit.h"
#include "isp/code_range.h"
#include "isp/opencl/buffer.h"
#include "isp/opencl/device.h"

namespace ungrain {
namespace {

/// The local arrays of to_xrgb.cl.
size_t scratch(Size tile)
{
    return sizeof(int16_t) * (6 * tile.area() + size_t{5} * tile.width + size_t{4} * tile.height);
}

/// A coefficient as the kernel wants it: a quarter of it, in Q15.
int fixed(double coefficient)
{
    return static_cast<int>(std::lround(coefficient * 8192));
}

std::array<int, 2> luma_terms(ColorSpace color)
{
    const CodeRange range = code_range(color.range);
    return {fixed(255.0 / range.luma), static_cast<int>(range.black)};
}

std::array<int, 4> chroma_terms(ColorSpace color)
{
    const double gain = 255.0 / code_range(color.range).chroma;
    const double kg = 1 - color.kr() - color.kb();
    const double rv = 2 * (1 - color.kr()) * gain;
    const double bu = 2 * (1 - color.kb()) * gain;
    return {fixed(rv), fixed(bu * color.kb() / kg), fixed(rv * color.kr() / kg), fixed(bu)};
}

/// Screen pixel i shows the source position origin + i * step.
struct Axis {
    float origin;
    float step;
};

Axis map_axis(int source_length, int start, int length, bool backwards)
{
    const double step = static_cast<double>(source_length) / length;
    const double origin = (0.5 - start) * step - 0.5;
    return {static_cast<float>(backwards ? source_length - 1 - origin : origin),
            static_cast<float>(backwards ? -step : step)};
}

Frame transposed(Frame frame)
{
    std::swap(frame.size.width, frame.size.height);
    for (Plane* plane : {&frame.y, &frame.u, &frame.v})
        *plane = {plane->buffer, plane->offset, static_cast<size_t>(plane->step),
                  static_cast<int>(plane->stride)};
    return frame;
}

} // namespace

XrgbConverter::XrgbConverter(Device& device)
    : device_(device), program_(device, "to_xrgb.cl", {}, scratch), kernel_(program_, "to_xrgb")
{
}

void XrgbConverter::warm_up()
{
    const Layout layout = Layout::packed(PixelFormat::Nv12, {kMinSide, kMinSide});
    Buffer in(device_, layout.bytes());
    Buffer out(device_, 4 * layout.size.area());
    in.clear(device_.queue());
    enqueue(layout.frame(in), {&out, layout.size, size_t{4} * kMinSide});
    device_.finish();
}

void XrgbConverter::enqueue(const Frame& in, const XrgbImage& out, int rotation)
{
    const Frame from = rotation % 180 == 0 ? in : transposed(in);
    const Rect area = fit(from.size, out.size);
    const Axis x = map_axis(from.size.width, area.x, area.size.width, rotation == 90 || rotation == 180);
    const Axis y = map_axis(from.size.height, area.y, area.size.height, rotation == 180 || rotation == 270);
    kernel_.run(device_.queue(), out.size, in.size.area() * 3 / 2 + 4 * out.size.area(), from.y, from.u,
                from.v, from.size, *out.buffer, static_cast<int>(out.stride / 4), out.size,
                std::array{area.x, area.y, area.x + area.size.width, area.y + area.size.height},
                std::array{x.origin, y.origin, x.step, y.step}, luma_terms(in.color), chroma_terms(in.color));
}

} // namespace ungrain

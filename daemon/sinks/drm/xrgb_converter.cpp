#include "daemon/sinks/drm/xrgb_converter.h"

#include <array>
#include <cmath>

#include "daemon/sinks/drm/fit.h"
#include "isp/coefficients.h"
#include "isp/opencl/buffer.h"
#include "isp/opencl/device.h"
#include "kernels/sizes.h"

namespace ungrain {
namespace {

/// A coefficient as the kernel wants it: a quarter of it, in Q15.
int fixed(double coefficient)
{
    return static_cast<int>(std::lround(coefficient * 8192));
}

std::array<int, 4> chroma_terms(const Coefficients<double>& k)
{
    const double gain = 255 / k.chroma_range;
    const double rv = k.v_to_red * gain;
    const double bu = k.u_to_blue * gain;
    return {fixed(rv), fixed(bu * k.kb / k.kg), fixed(rv * k.kr / k.kg), fixed(bu)};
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
    : device_(device), program_(device, "to_xrgb.cl", {}, SCRATCH_OF(XRGB_ARRAYS)),
      kernel_(program_, "to_xrgb")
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
    const Coefficients<double> k(in.color);
    kernel_.run(device_.queue(), out.size, in.size.area() * 3 / 2 + 4 * out.size.area(), from.y, from.u,
                from.v, from.size, *out.buffer, static_cast<int>(out.stride / 4), out.size,
                std::array{area.x, area.y, area.x + area.size.width, area.y + area.size.height},
                std::array{x.origin, y.origin, x.step, y.step},
                std::array{fixed(255 / k.luma_range), static_cast<int>(k.black)}, chroma_terms(k));
}

} // namespace ungrain

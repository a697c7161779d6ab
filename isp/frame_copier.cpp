#include "isp/frame_copier.h"

#include "isp/coefficients.h"
#include "kernels/arguments.h"

namespace ungrain {
namespace {

RgbWeights coding_of(ColorSpace color)
{
    const Coefficients<float> k(color);
    const float y = k.luma_range / 255;
    const float u = k.chroma_range / 255 / k.u_to_blue;
    const float v = k.chroma_range / 255 / k.v_to_red;
    return {{y * k.kr, y * k.kg, y * k.kb, k.black},
            {-u * k.kr, -u * k.kg, u * (1 - k.kb), 128},
            {v * (1 - k.kr), -v * k.kg, -v * k.kb, 128}};
}

} // namespace

FrameCopier::Converters::Converters(const Program& program)
    : halve_chroma(program, "halve_chroma"), from_rgb(program, "from_rgb")
{
}

FrameCopier::FrameCopier(Device& device)
    : device_(device), program_(device, "copy.cl"), luma_(program_, "copy_luma"),
      chroma_(program_, "copy_chroma")
{
}

void FrameCopier::enqueue(Queue& queue, const Frame& in, const Frame& out, Planes planes)
{
    const Size half = in.size.half();
    if (in.sampling != Sampling::Yuv420 && !converters_)
        converters_.emplace(Program(device_, "convert.cl"));
    if (in.sampling == Sampling::Rgb) {
        converters_->from_rgb.run(queue, half, (in.y.step + 1) * in.size.area() + 2 * half.area(), in.y, in.u,
                                  in.v, out.y, out.u, out.v, in.size, coding_of(in.color));
        return;
    }
    if (planes.luma)
        luma_.run(queue, in.size, 2 * in.size.area(), in.y, out.y, in.size);
    if (planes.chroma && in.sampling == Sampling::Yuv420) {
        chroma_.run(queue, half, 4 * half.area(), in.u, in.v, out.u, out.v, half);
    } else if (planes.chroma) {
        const int rows = in.sampling == Sampling::Mono ? 0 : in.size.height;
        converters_->halve_chroma.run(queue, half, 2 * half.area() + size_t{2} * half.width * rows, in.u,
                                      in.v, out.u, out.v, half, rows);
    }
}

} // namespace ungrain

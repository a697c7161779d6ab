#include "isp/frame_copier.h"

#include "isp/code_range.h"

namespace ungrain {
namespace {

/// As in kernels/convert.cl.
struct Coding {
    std::array<float, 4> y, u, v;
};

Coding coding_of(ColorSpace color)
{
    const CodeRange range = code_range(color.range);
    const auto kr = static_cast<float>(color.kr());
    const auto kb = static_cast<float>(color.kb());
    const float kg = 1 - kr - kb;
    const float y = range.luma / 255;
    const float u = range.chroma / 255 / (2 - 2 * kb);
    const float v = range.chroma / 255 / (2 - 2 * kr);
    return {{y * kr, y * kg, y * kb, range.black},
            {-u * kr, -u * kg, u * (1 - kb), 128},
            {v * (1 - kr), -v * kg, -v * kb, 128}};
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

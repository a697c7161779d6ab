#include "isp/frame_copier.h"

namespace ungrain {

FrameCopier::FrameCopier(Device& device)
    : program_(device, "copy.cl"), luma_(program_, "copy_luma"), chroma_(program_, "copy_chroma")
{
}

void FrameCopier::enqueue(const Frame& in, const Frame& out, Planes planes)
{
    const Size half = in.size.half();
    if (planes.luma)
        luma_.run(in.size, 2 * in.size.area(), in.y, out.y, in.size);
    if (planes.chroma)
        chroma_.run(half, 4 * half.area(), in.u, in.v, out.u, out.v, half);
}

} // namespace ungrain

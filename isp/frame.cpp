#include "isp/frame.h"

namespace ungrain {

Layout Layout::packed(PixelFormat format, Size size)
{
    const size_t chroma_width = size.half().width;
    return {format, size, static_cast<size_t>(size.width),
            format == PixelFormat::Nv12 ? 2 * chroma_width : chroma_width, size.area()};
}

size_t Layout::bytes() const
{
    return chroma_offset + chroma_stride * size.half().height * (format == PixelFormat::Nv12 ? 1 : 2);
}

Frame Layout::frame(Buffer& buffer, ColorSpace color) const
{
    const bool interleaved = format == PixelFormat::Nv12;
    const Plane u{&buffer, chroma_offset, chroma_stride, interleaved ? 2 : 1};
    Plane v = u;
    v.offset += interleaved ? 1 : chroma_stride * size.half().height;
    return {size, color, {&buffer, 0, luma_stride}, u, v};
}

} // namespace ungrain

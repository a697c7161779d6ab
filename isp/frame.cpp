#include "isp/frame.h"

#include <algorithm>

#include "base/text.h"
#include "isp/pixel_format.h"

namespace ungrain {
namespace {

/// Without padding, and at offset 0.
Extent packed_extent(PixelFormat format, Size size, int plane)
{
    const FormatInfo& info = info_of(format);
    Extent extent;
    for (size_t i = 0; i < info.components.size(); ++i) {
        if (info.components[i].plane != plane)
            continue;
        const Size samples = component_size(info.sampling, size, i);
        extent.row_bytes = std::max(extent.row_bytes, size_t{1} * samples.width * info.components[i].step);
        extent.rows = samples.height;
    }
    extent.stride = extent.row_bytes;
    return extent;
}

} // namespace

std::optional<Size> parse_size(std::string_view text)
{
    const size_t cross = text.find_first_of("xX");
    if (cross == std::string_view::npos)
        return std::nullopt;
    const auto width = parse_within(trim_spaces(text.substr(0, cross)), kMinSide, kMaxSide);
    const auto height = parse_within(trim_spaces(text.substr(cross + 1)), kMinSide, kMaxSide);
    if (!width || !height)
        return std::nullopt;
    return Size{*width, *height};
}

Size component_size(Sampling sampling, Size size, size_t component)
{
    if (component == 0 || sampling == Sampling::Rgb || sampling == Sampling::Mono)
        return size;
    return {size.half().width, sampling == Sampling::Yuv420 ? size.half().height : size.height};
}

Layout Layout::packed(PixelFormat format, Size size)
{
    return padded(format, size, packed_extent(format, size, 0).row_bytes);
}

Layout Layout::padded(PixelFormat format, Size size, size_t stride, size_t chroma_offset)
{
    Layout layout{format, size, stride, 0, stride * size.height};
    if (layout.plane_count() == 1)
        return layout;
    const Extent chroma = packed_extent(format, size, 1);
    layout.chroma_stride = std::max(chroma.row_bytes, layout.plane_count() == 2 ? stride : (stride + 1) / 2);
    if (chroma_offset > layout.chroma_offset) {
        const size_t rows = chroma_offset / stride;
        layout.chroma_offset = chroma_offset;
        if (chroma_offset % stride == 0)
            layout.chroma_rows = chroma.rows < size.height ? (rows + 1) / 2 : rows;
    }
    return layout;
}

int Layout::plane_count() const
{
    return info_of(format).planes;
}

Extent Layout::extent(int plane) const
{
    Extent result = packed_extent(format, size, plane);
    result.stride = plane == 0 ? luma_stride : chroma_stride;
    if (plane > 0)
        result.offset =
            chroma_offset + (plane - 1) * chroma_stride * std::max<size_t>(result.rows, chroma_rows);
    return result;
}

size_t Layout::bytes() const
{
    if (plane_count() == 1)
        return luma_stride * size.height;
    return chroma_offset +
           (plane_count() - 1) * chroma_stride * std::max<size_t>(extent(1).rows, chroma_rows);
}

Frame Layout::frame(Buffer& buffer, ColorSpace color) const
{
    std::array<Plane, 3> planes;
    for (int i = 0; i < plane_count(); ++i)
        planes[i] = {&buffer, extent(i).offset, extent(i).stride};
    return make_frame(format, size, color, planes);
}

Frame make_frame(PixelFormat format, Size size, ColorSpace color, const std::array<Plane, 3>& planes)
{
    const FormatInfo& info = info_of(format);
    const auto component = [&](size_t index) {
        const auto [plane, offset, step] = info.components[index];
        return Plane{planes[plane].buffer, planes[plane].offset + offset, planes[plane].stride, step};
    };
    return {size, color, component(0), component(1), component(2), {}, info.sampling};
}

} // namespace ungrain

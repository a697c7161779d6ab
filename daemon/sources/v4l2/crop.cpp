#include "daemon/sources/v4l2/crop.h"

#include <cmath>

#include <linux/videodev2.h>

namespace ungrain::v4l2 {
namespace {

// Selections take this type on multi-planar nodes too.
constexpr uint32_t kType = V4L2_BUF_TYPE_VIDEO_CAPTURE;

std::optional<Rect> selection(Node& node, uint32_t target)
{
    v4l2_selection query{.type = kType, .target = target};
    if (node.call(VIDIOC_G_SELECTION, &query) != 0 || query.r.width == 0 || query.r.height == 0)
        return std::nullopt;
    return Rect{
        query.r.left, query.r.top, {static_cast<int>(query.r.width), static_cast<int>(query.r.height)}};
}

/// The bounds may include a margin that shows no picture, but some drivers tell nothing else.
std::optional<Rect> whole_view(Node& node)
{
    const std::optional<Rect> usual = selection(node, V4L2_SEL_TGT_CROP_DEFAULT);
    return usual ? usual : selection(node, V4L2_SEL_TGT_CROP_BOUNDS);
}

/// Analogue video has not, so it is meant to be scaled to another shape.
bool has_square_pixels(Node& node)
{
    v4l2_cropcap query{.type = kType};
    return node.call(VIDIOC_CROPCAP, &query) != 0 ||
           query.pixelaspect.numerator == query.pixelaspect.denominator;
}

/// To within what a driver's alignment changes.
bool same_shape(Size a, Size b)
{
    return std::abs(1.0 * a.width * b.height / a.height / b.width - 1) < 0.01;
}

} // namespace

std::optional<SensorCrop> read_crop(Node& node)
{
    const std::optional<Rect> crop = selection(node, V4L2_SEL_TGT_CROP);
    const std::optional<Rect> whole = whole_view(node);
    if (!crop || !whole)
        return std::nullopt;
    return SensorCrop{{crop->x - whole->x, crop->y - whole->y, crop->size}, whole->size};
}

bool crop_to_shape(Node& node, Size picture)
{
    const std::optional<Rect> crop = selection(node, V4L2_SEL_TGT_CROP);
    const std::optional<Rect> whole = whole_view(node);
    if (!crop || !whole || same_shape(crop->size, picture) || !has_square_pixels(node))
        return false;
    const Rect area = fit(picture, whole->size);
    const auto even = [](int value) { return value & ~1; }; // Keeps Bayer cells and chroma samples whole.
    v4l2_selection request{.type = kType,
                           .target = V4L2_SEL_TGT_CROP,
                           .r = {whole->x + even(area.x), whole->y + even(area.y),
                                 static_cast<uint32_t>(even(area.size.width)),
                                 static_cast<uint32_t>(even(area.size.height))}};
    // A driver that refuses still delivers frames, and the log shows its crop.
    return node.call(VIDIOC_S_SELECTION, &request) == 0;
}

} // namespace ungrain::v4l2

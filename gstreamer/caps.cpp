#include "gstreamer/caps.h"

#include <utility>

namespace ungrain::element {
namespace {

constexpr int kMinSide = 2, kMaxSide = 16384;
constexpr const char* kOutputFormats = "{ NV12, I420 }";
constexpr const char* kYuvFormats = "{ NV12, I420, NV21, YV12, NV16, Y42B, YUY2, YVYU, UYVY }";
constexpr const char* kOtherFormats = "{ GRAY8, RGB, BGR, RGBx, BGRx, RGBA, BGRA }";

GstCaps* caps_of(const char* formats)
{
    g_autofree char* text = g_strdup_printf(
        "video/x-raw, format=%s, width=[%d, %d], height=[%d, %d], framerate=" GST_VIDEO_FPS_RANGE, formats,
        kMinSide, kMaxSide, kMinSide, kMaxSide);
    return gst_caps_from_string(text);
}

void set_strings(GstStructure* structure, const char* field, const char* list)
{
    g_auto(GValue) value = G_VALUE_INIT;
    g_value_init(&value, GST_TYPE_LIST);
    gst_value_deserialize(&value, list);
    gst_structure_set_value(structure, field, &value);
}

/// Turns the sizes on one side of the chain into those on the other, as far as that can be known for a range.
/// Any crop, scaling or quarter turn shows on the largest frame that is not square.
void carry_sizes(GstStructure* structure, const Resize& resize)
{
    constexpr Size kProbe{kMaxSide, kMaxSide - 2};
    const auto result = resize(kProbe);
    if (result == kProbe)
        return;
    g_autoptr(GstStructure) old = gst_structure_copy(structure);
    gst_structure_remove_fields(structure, "width", "height", nullptr);
    if (result != Size{kProbe.height, kProbe.width})
        return;
    for (const auto& [from, to] : {std::pair("width", "height"), std::pair("height", "width")})
        if (const GValue* side = gst_structure_get_value(old, from))
            gst_structure_set_value(structure, to, side);
}

void resize_structure(GstStructure* structure, const Resize& resize)
{
    Size size{};
    if (gst_structure_get(structure, "width", G_TYPE_INT, &size.width, "height", G_TYPE_INT, &size.height,
                          nullptr)) {
        // A size that the chain cannot take is let through, so that the error that follows can say why.
        if (const auto result = resize(size)) {
            gst_structure_set(structure, "width", G_TYPE_INT, result->width, "height", G_TYPE_INT,
                              result->height, nullptr);
            return;
        }
    }
    carry_sizes(structure, resize);
}

/// States the colours, since GStreamer would otherwise guess them from the output's size and format.
void describe_colours(GstStructure* structure, const GstVideoInfo& input)
{
    GstVideoChromaSite site = input.chroma_site;
    if (GST_VIDEO_INFO_IS_RGB(&input)) {
        constexpr int kHighestSd = 576;
        set_strings(structure, "colorimetry",
                    input.height > kHighestSd ? "{ bt709, bt601 }" : "{ bt601, bt709 }");
        site = GST_VIDEO_CHROMA_SITE_JPEG;
    } else {
        GstVideoColorimetry colorimetry = input.colorimetry;
        if (GST_VIDEO_INFO_IS_GRAY(&input))
            colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_BT601;
        else if (GST_VIDEO_FORMAT_INFO_H_SUB(input.finfo, 1) == 0)
            site = GST_VIDEO_CHROMA_SITE_MPEG2; // Pairs of 4:2:2 rows are averaged.
        if (g_autofree char* text = gst_video_colorimetry_to_string(&colorimetry))
            gst_structure_set(structure, "colorimetry", G_TYPE_STRING, text, nullptr);
    }
    if (g_autofree char* text = gst_video_chroma_site_to_string(site))
        gst_structure_set(structure, "chroma-site", G_TYPE_STRING, text, nullptr);
}

} // namespace

GstCaps* all_input_caps()
{
    return gst_caps_merge(caps_of(kYuvFormats), caps_of(kOtherFormats));
}

GstCaps* all_output_caps()
{
    return caps_of(kOutputFormats);
}

GstCaps* output_caps_for(const GstCaps* input, const Resize& resize)
{
    GstCaps* result = gst_caps_new_empty();
    for (guint i = 0; i < gst_caps_get_size(input); ++i) {
        g_autoptr(GstCaps) one = gst_caps_copy_nth(input, i);
        GstStructure* structure = gst_structure_copy(gst_caps_get_structure(one, 0));
        GstVideoInfo info;
        const bool fixed = gst_caps_is_fixed(one) && gst_structure_has_field(structure, "width") &&
                           gst_video_info_from_caps(&info, one);
        if (fixed)
            describe_colours(structure, info);
        else
            gst_structure_remove_fields(structure, "colorimetry", "chroma-site", nullptr);
        const bool planar = fixed && GST_VIDEO_INFO_N_PLANES(&info) == 3;
        set_strings(structure, "format", planar ? "{ I420, NV12 }" : kOutputFormats);
        resize_structure(structure, resize);
        result = gst_caps_merge_structure(result, structure);
    }
    return result;
}

GstCaps* input_caps_for(const GstCaps* output, const Resize& resize)
{
    GstCaps* yuv = gst_caps_new_empty();
    GstCaps* others = gst_caps_new_empty();
    for (guint i = 0; i < gst_caps_get_size(output); ++i) {
        GstStructure* structure = gst_structure_copy(gst_caps_get_structure(output, i));
        carry_sizes(structure, resize);
        set_strings(structure, "format", kYuvFormats);
        GstStructure* other = gst_structure_copy(structure);
        set_strings(other, "format", kOtherFormats);
        gst_structure_remove_fields(other, "colorimetry", "chroma-site", nullptr);
        yuv = gst_caps_merge_structure(yuv, structure);
        others = gst_caps_merge_structure(others, other);
    }
    return gst_caps_merge(yuv, others);
}

} // namespace ungrain::element

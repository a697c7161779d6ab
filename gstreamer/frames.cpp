#include "gstreamer/frames.h"

#include <fcntl.h>
#include <gst/allocators/gstdmabuf.h>

namespace ungrain::element {

int format_of(const GstVideoInfo& info)
{
    switch (GST_VIDEO_INFO_FORMAT(&info)) {
    case GST_VIDEO_FORMAT_NV12: return UNGRAIN_FORMAT_NV12;
    case GST_VIDEO_FORMAT_I420: return UNGRAIN_FORMAT_I420;
    case GST_VIDEO_FORMAT_NV21: return UNGRAIN_FORMAT_NV21;
    case GST_VIDEO_FORMAT_YV12: return UNGRAIN_FORMAT_YV12;
    case GST_VIDEO_FORMAT_NV16: return UNGRAIN_FORMAT_NV16;
    case GST_VIDEO_FORMAT_Y42B: return UNGRAIN_FORMAT_I422;
    case GST_VIDEO_FORMAT_YUY2: return UNGRAIN_FORMAT_YUYV;
    case GST_VIDEO_FORMAT_YVYU: return UNGRAIN_FORMAT_YVYU;
    case GST_VIDEO_FORMAT_UYVY: return UNGRAIN_FORMAT_UYVY;
    case GST_VIDEO_FORMAT_GRAY8: return UNGRAIN_FORMAT_GREY;
    case GST_VIDEO_FORMAT_RGB: return UNGRAIN_FORMAT_RGB24;
    case GST_VIDEO_FORMAT_BGR: return UNGRAIN_FORMAT_BGR24;
    case GST_VIDEO_FORMAT_RGBx:
    case GST_VIDEO_FORMAT_RGBA: return UNGRAIN_FORMAT_RGBX;
    case GST_VIDEO_FORMAT_BGRx:
    case GST_VIDEO_FORMAT_BGRA: return UNGRAIN_FORMAT_BGRX;
    default: return -1;
    }
}

void set_colours(UngrainFrame& frame, const GstVideoInfo& info)
{
    const GstVideoColorimetry& colours = info.colorimetry;
    frame.matrix =
        colours.matrix == GST_VIDEO_COLOR_MATRIX_BT709 ? UNGRAIN_MATRIX_BT709 : UNGRAIN_MATRIX_BT601;
    frame.range = colours.range == GST_VIDEO_COLOR_RANGE_0_255 ? UNGRAIN_RANGE_FULL : UNGRAIN_RANGE_LIMITED;
    frame.siting = !(info.chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED) ? UNGRAIN_SITING_CENTER
                   : info.chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED  ? UNGRAIN_SITING_TOP_LEFT
                                                                         : UNGRAIN_SITING_LEFT;
}

FrameView::FrameView(GstBuffer* buffer, const GstVideoInfo& info, GstMapFlags flags)
{
    frame.format = format_of(info);
    frame.width = info.width;
    frame.height = info.height;
    if (find_dma_bufs(buffer, info))
        frame.memory = UNGRAIN_MEMORY_DMA_BUF;
    else
        map(buffer, info, flags);
}

FrameView::~FrameView()
{
    if (mapped_.buffer)
        gst_video_frame_unmap(&mapped_);
}

bool FrameView::find_dma_bufs(GstBuffer* buffer, const GstVideoInfo& info)
{
    const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
    for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES(&info); ++i) {
        guint index = 0, count = 0;
        gsize skip = 0;
        if (!gst_buffer_find_memory(buffer, meta ? meta->offset[i] : info.offset[i], 1, &index, &count,
                                    &skip))
            return false;
        GstMemory* memory = gst_buffer_peek_memory(buffer, index);
        if (!gst_is_dmabuf_memory(memory))
            return false;
        const int fd = gst_dmabuf_memory_get_fd(memory);
        if ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDWR)
            return false;
        frame.planes[i] = {.fd = fd,
                           .offset = memory->offset + skip,
                           .stride = static_cast<size_t>(meta ? meta->stride[i] : info.stride[i])};
    }
    return true;
}

void FrameView::map(GstBuffer* buffer, const GstVideoInfo& info, GstMapFlags flags)
{
    if (!gst_video_frame_map(&mapped_, &info, buffer, flags)) {
        mapped_ = {};
        return;
    }
    frame.memory = UNGRAIN_MEMORY_LENT;
    for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES(&info); ++i) {
        // Without a GstVideoMeta, all planes share one mapping.
        const GstMapInfo& block = mapped_.map[mapped_.meta ? i : 0];
        frame.planes[i] = {.data = block.data,
                           .size = block.size,
                           .offset = static_cast<size_t>(static_cast<guint8*>(mapped_.data[i]) - block.data),
                           .stride = static_cast<size_t>(GST_VIDEO_FRAME_PLANE_STRIDE(&mapped_, i))};
    }
}

} // namespace ungrain::element

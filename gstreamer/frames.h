#pragma once

#include <gst/video/video.h>
#include <ungrain/ungrain.h>

namespace ungrain::element {

/// The library's name for a format that the caps allow.
int format_of(const GstVideoInfo& info);
/// Sets the frame's matrix, range and siting.
void set_colours(UngrainFrame& frame, const GstVideoInfo& info);

/// A buffer as the library sees it: by its dma-bufs if it is made of them, and mapped otherwise.
class FrameView {
public:
    /// `buffer` must outlive this.
    FrameView(GstBuffer* buffer, const GstVideoInfo& info, GstMapFlags flags);
    FrameView(const FrameView&) = delete;
    FrameView& operator=(const FrameView&) = delete;
    ~FrameView();

    /// False if the buffer could not be mapped.
    explicit operator bool() const { return frame.memory == UNGRAIN_MEMORY_DMA_BUF || mapped_.buffer; }

    UngrainFrame frame{sizeof frame};

private:
    bool find_dma_bufs(GstBuffer* buffer, const GstVideoInfo& info);
    void map(GstBuffer* buffer, const GstVideoInfo& info, GstMapFlags flags);

    GstVideoFrame mapped_{};
};

} // namespace ungrain::element

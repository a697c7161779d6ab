#pragma once

#include "daemon/sources/camera/buffers.h"
#include "daemon/sources/camera/mjpeg_decoder.h"
#include "daemon/sources/camera/session.h"
#include "daemon/sources/v4l2/controls.h"
#include "daemon/sources/v4l2/format.h"

namespace ungrain::v4l2 {

/// One run of a capture node, in the driver's own buffers. Closing the node ends the stream, and the exported
/// buffers live on for as long as they are lent.
class Capture final : public CaptureSession {
public:
    Capture(Device& device, EventLoop& loop, std::unique_ptr<Node> node, const CameraConfig& config,
            Listener& listener);

    const Facts& facts() const override { return facts_; }
    void set_controls(std::span<const CameraControl> controls) override { controls_.replace(controls); }
    void start() override;
    Clock::duration frame_time() const override;

private:
    class BufferArgument;

    void allocate(Device& device);
    void handle_news();
    void queue(uint32_t index);
    void deliver(const BufferArgument& argument);

    EventLoop& loop_;
    Listener& listener_;
    const std::unique_ptr<Node> node_;
    const Stream stream_;
    Controls controls_;
    Facts facts_;
    std::shared_ptr<CameraBuffers> buffers_; ///< Either these, or else the decoder.
    std::optional<MjpegDecoder> decoder_;
    GapCounter gaps_;
    EventLoop::Watch filled_watch_, returned_watch_;
};

} // namespace ungrain::v4l2

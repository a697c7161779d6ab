#include "daemon/sources/v4l2/capture.h"

#include <fcntl.h>

#include "base/error.h"

namespace ungrain::v4l2 {

/// The argument of QBUF and DQBUF, in either form.
class Capture::BufferArgument {
public:
    BufferArgument(const Capture& capture, uint32_t index)
        : buffer{.index = index, .type = capture.node_->buffer_type(), .memory = V4L2_MEMORY_MMAP}
    {
        if (multiplanar()) {
            buffer.m.planes = planes_.data();
            buffer.length = capture.stream_.strides.size();
        }
    }
    BufferArgument(const BufferArgument&) = delete;
    BufferArgument& operator=(const BufferArgument&) = delete;

    /// Drivers tell this with each frame, and not before.
    size_t data_offset(size_t plane) const { return planes_[plane].data_offset; }
    /// Includes the data offset.
    size_t bytes_used(size_t plane) const
    {
        return multiplanar() ? planes_[plane].bytesused : buffer.bytesused;
    }

    v4l2_buffer buffer;

private:
    bool multiplanar() const { return buffer.type == V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE; }

    std::array<v4l2_plane, VIDEO_MAX_PLANES> planes_{};
};

Capture::Capture(Device& device, EventLoop& loop, std::unique_ptr<Node> node, const CameraConfig& config,
                 Listener& listener)
    : loop_(loop), listener_(listener), node_(std::move(node)), stream_(configure(*node_, config)),
      controls_(*node_)
{
    facts_.name = node_->identity().name;
    facts_.format = stream_.format;
    facts_.sets_rate = stream_.sets_rate;
    facts_.crop = stream_.crop;
    allocate(device);
    facts_.hop = decoder_ ? decoder_->hop() : buffers_->hop();
    facts_.stride = stream_.strides[0];
}

void Capture::allocate(Device& device)
{
    v4l2_requestbuffers request{
        .count = CameraBuffers::kWantedCount, .type = node_->buffer_type(), .memory = V4L2_MEMORY_MMAP};
    node_->require(VIDIOC_REQBUFS, &request, "allocate buffers");
    if (request.count == 0)
        node_->fail(ENOMEM, "allocate buffers");
    facts_.buffers = std::min<size_t>(request.count, CameraBuffers::kMaxCount);
    if (facts_.format.mjpeg)
        decoder_.emplace(device, loop_, facts_.format, listener_);
    else
        buffers_ = std::make_shared<CameraBuffers>(device, facts_.format);

    for (uint32_t index = 0; index < facts_.buffers; ++index) {
        std::vector<UniqueFd> owners;
        std::vector<CameraBuffers::Location> planes;
        for (uint32_t plane = 0; plane < stream_.strides.size(); ++plane) {
            v4l2_exportbuffer exported{
                .type = request.type, .index = index, .plane = plane, .flags = O_RDWR | O_CLOEXEC};
            const int code = node_->call(VIDIOC_EXPBUF, &exported);
            if (code == ENOTTY || code == EINVAL)
                throw ConfigError(facts_.name +
                                  " cannot export its buffers as dma-bufs; pipe its frames into "
                                  "a file source instead");
            if (code != 0)
                node_->fail(code, "export a buffer");
            owners.emplace_back(exported.fd);
            planes.push_back({exported.fd, 0, stream_.strides[plane]});
        }
        if (decoder_)
            decoder_->add(planes.at(0).fd);
        else
            buffers_->add(planes);
    }
}

void Capture::start()
{
    for (uint32_t index = 0; index < facts_.buffers; ++index)
        queue(index);
    uint32_t type = node_->buffer_type();
    const int code = node_->call(VIDIOC_STREAMON, &type);
    if (code == EPIPE || code == ENOLINK)
        throw Error(facts_.name +
                    " cannot start, as its links or their formats do not agree; see 'media-ctl -p'");
    if (code != 0)
        node_->fail(code, "start");

    // Not before now: a node that does not stream is always ready, with an error.
    const auto on_news = [this] {
        try {
            handle_news();
        } catch (const Error& error) {
            listener_.on_failure(error.what());
        }
    };
    filled_watch_ = loop_.on_readable(node_->fd(), on_news);
    if (buffers_)
        returned_watch_ = loop_.on_ring(buffers_->bell(), on_news);
}

Clock::duration Capture::frame_time() const
{
    const std::chrono::duration<double> interval(stream_.frame_seconds);
    return std::max<Clock::duration>(std::chrono::duration_cast<Clock::duration>(interval),
                                     controls_.exposure());
}

/// Takes one frame at most, so that a fast camera leaves the loop time for its other work.
void Capture::handle_news()
{
    const uint32_t returned = buffers_ ? buffers_->collect() : 0;
    for (uint32_t index = 0; index < facts_.buffers; ++index)
        if (returned >> index & 1)
            queue(index);

    BufferArgument argument(*this, 0);
    const int code = node_->call(VIDIOC_DQBUF, &argument.buffer);
    if (code == 0)
        deliver(argument);
    else if (code != EAGAIN)
        node_->fail(code, "deliver a frame");
}

void Capture::queue(uint32_t index)
{
    BufferArgument argument(*this, index);
    node_->require(VIDIOC_QBUF, &argument.buffer, "take a buffer");
}

void Capture::deliver(const BufferArgument& argument)
{
    const v4l2_buffer& buffer = argument.buffer;
    if (buffer.index >= facts_.buffers)
        node_->fail(EPROTO, "deliver a frame");

    bool whole = !(buffer.flags & V4L2_BUF_FLAG_ERROR);
    CameraBuffers::Shifts shifts{};
    for (size_t plane = 0; buffers_ && plane < stream_.strides.size(); ++plane) {
        shifts.at(plane) = argument.data_offset(plane);
        whole = whole && argument.bytes_used(plane) >= shifts[plane] + buffers_->end_of(buffer.index, plane);
    }
    if (!whole) {
        queue(buffer.index); // The gap in the sequence counts it.
        listener_.on_damage(1, "its driver reports an error, or too few bytes");
        return;
    }

    // V4L2 has no gain or exposure for a frame, and its controls tell neither their unit nor when they apply.
    const std::chrono::nanoseconds stamp =
        std::chrono::seconds(buffer.timestamp.tv_sec) + std::chrono::microseconds(buffer.timestamp.tv_usec);
    const Clock::time_point captured = capture_time(stamp, frame_time(), Clock::now());
    const std::chrono::nanoseconds time = stamp.count() != 0 ? stamp : captured.time_since_epoch();
    const FrameInfo info{buffer.sequence, time.count()};
    const uint64_t missed = gaps_.before(buffer.sequence);
    if (decoder_) {
        decoder_->submit(
            {buffer.index, argument.data_offset(0), argument.bytes_used(0), info, captured, missed});
        queue(buffer.index);
        return;
    }
    Lease<InputBuffer> frame = buffers_->lend(buffer.index, info, shifts);
    frame->captured = captured;
    listener_.on_frame(std::move(frame), missed);
}

} // namespace ungrain::v4l2

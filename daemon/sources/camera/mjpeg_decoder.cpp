#include "daemon/sources/camera/mjpeg_decoder.h"

#include <pthread.h>

namespace ungrain {
namespace {

// The pipeline's two, one on its way there, and one being decoded.
constexpr size_t kDecodedBuffers = 4;

} // namespace

MjpegDecoder::Compressed::Compressed(int dma_buf)
    : fd(duplicate(dma_buf)), mapping(dma_buf, std::max<off_t>(lseek(dma_buf, 0, SEEK_END), 0))
{
}

MjpegDecoder::MjpegDecoder(Device& device, EventLoop& loop, const Format& format,
                           CaptureSession::Listener& listener)
    : listener_(listener), decoder_(format.size),
      pool_(std::make_shared<Pool<HostFrame>>(kDecodedBuffers, device,
                                              ClipFormat{decoder_.layout(), format.color})),
      watch_(loop.on_ring(bell_, [this] { report(); })),
      thread_([this](const std::stop_token& stop) { run(stop); })
{
}

void MjpegDecoder::add(int fd)
{
    const size_t size = buffers_.emplace_back(fd).mapping.memory().size();
    const std::lock_guard lock(mutex_);
    waiting_bytes_.reserve(size);
    working_bytes_.reserve(size);
}

Hop MjpegDecoder::hop() const
{
    Hop hop = hop_of(pool_->take()->pixels);
    hop.reason = "decoded on the CPU, and then " + hop.reason;
    return hop;
}

void MjpegDecoder::submit(const Shot& shot)
{
    const Compressed& buffer = buffers_.at(shot.buffer);
    const std::span memory = buffer.mapping.memory();
    const std::string_view bytes(reinterpret_cast<const char*>(memory.data()),
                                 std::min(shot.end, memory.size()));
    const CpuAccess access(buffer.fd.get());

    const std::lock_guard lock(mutex_);
    lost_ += shot.missed + (waiting_ ? 1 : 0);
    waiting_ = shot;
    waiting_bytes_ = bytes.substr(std::min(shot.offset, bytes.size()));
    submitted_.notify_one();
}

void MjpegDecoder::run(const std::stop_token& stop)
{
    pthread_setname_np(pthread_self(), "mjpeg");
    for (;;) {
        pool_->wait(stop);
        std::unique_lock lock(mutex_);
        submitted_.wait(lock, stop, [this] { return waiting_.has_value(); });
        if (stop.stop_requested())
            return;
        const Shot shot = *std::exchange(waiting_, std::nullopt);
        working_bytes_.swap(waiting_bytes_);
        lock.unlock();

        std::string problem = decoder_.decode(working_bytes_);
        if (problem.empty()) {
            Lease<HostFrame> frame = pool_->take();
            decoder_.copy_to(frame->pixels.memory());
            frame->frame.info = shot.info;
            frame->captured = shot.captured;
            lock.lock();
            lost_ += decoded_ ? 1 : 0;
            decoded_ = std::move(frame);
        } else {
            lock.lock();
            ++lost_;
            ++damaged_;
            damage_ = std::move(problem);
        }
        bell_.ring();
    }
}

void MjpegDecoder::report()
{
    std::unique_lock lock(mutex_);
    Lease<HostFrame> frame = std::move(decoded_);
    const uint64_t lost = frame ? std::exchange(lost_, 0) : 0;
    const uint64_t damaged = std::exchange(damaged_, 0);
    const std::string damage = std::exchange(damage_, {});
    lock.unlock();

    if (damaged != 0)
        listener_.on_damage(damaged, damage);
    if (frame)
        listener_.on_frame(std::move(frame).as<InputBuffer>(), lost);
}

} // namespace ungrain

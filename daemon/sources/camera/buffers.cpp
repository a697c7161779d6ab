#include "daemon/sources/camera/buffers.h"

#include <optional>

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/dma-buf.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "daemon/system_error.h"

namespace ungrain {
namespace {

/// Brackets the CPU's reads of a dma-buf, so that it sees no stale cache lines.
class ReadAccess {
public:
    explicit ReadAccess(int fd) : fd_(fd) { sync(DMA_BUF_SYNC_START); }
    ReadAccess(const ReadAccess&) = delete;
    ReadAccess& operator=(const ReadAccess&) = delete;
    ~ReadAccess() { sync(DMA_BUF_SYNC_END); }

private:
    /// Other failures mean that the memory is no dma-buf, or has no caches to look after.
    void sync(uint64_t phase) const
    {
        dma_buf_sync request{phase | DMA_BUF_SYNC_READ};
        while (ioctl(fd_, DMA_BUF_IOCTL_SYNC, &request) != 0 && (errno == EINTR || errno == EAGAIN)) {
        }
    }

    int fd_;
};

UniqueFd duplicate(int fd)
{
    UniqueFd copy(fcntl(fd, F_DUPFD_CLOEXEC, 0));
    if (!copy)
        throw SystemError("cannot keep a camera buffer");
    return copy;
}

size_t size_of(int fd)
{
    const off_t size = lseek(fd, 0, SEEK_END);
    if (size < 0)
        throw SystemError("cannot measure a camera buffer");
    return size;
}

/// Planes of one dma-buf may come with different descriptors.
bool same_file(int first, int second)
{
    struct stat a {};
    struct stat b {};
    return fstat(first, &a) == 0 && fstat(second, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

} // namespace

class CameraBuffers::DmaBuf {
public:
    DmaBuf(int fd, Importer& importer)
        : fd_(duplicate(fd)), mapping_(fd, size_of(fd)), access_(fd_.get()),
          pixels_(importer.wrap(mapping_.memory()))
    {
        end_read(); // The importer may have timed a read.
    }

    int fd() const { return fd_.get(); }
    Buffer& buffer() const { return pixels_.buffer(); }

    void begin_read()
    {
        access_.emplace(fd());
        pixels_.to_device();
    }
    void end_read() { access_.reset(); }

private:
    UniqueFd fd_;
    Mapping mapping_;
    std::optional<ReadAccess> access_;
    SharedBuffer pixels_;
};

class CameraBuffers::Slot final : public InputBuffer {
public:
    const Frame& enqueue_upload() override
    {
        for (const auto& part : parts)
            part->begin_read();
        return frame;
    }

    std::vector<std::unique_ptr<DmaBuf>> parts;
    Frame frame;
};

CameraBuffers::CameraBuffers(Device& device, const Format& format, size_t stride)
    : format_(format), stride_(stride), importer_(device, Importer::Use::Read)
{
}

CameraBuffers::~CameraBuffers() = default;

void CameraBuffers::add(Location luma, Location chroma)
{
    const Size half = format_.size.half();
    auto slot = std::make_unique<Slot>();
    const Plane y = map(luma, format_.size.width, format_.size.height, *slot);
    Plane u = map(chroma, size_t{2} * half.width, half.height, *slot);
    u.step = 2;
    Plane v = u;
    ++v.offset;
    slot->frame = {format_.size, format_.color, y, u, v};
    slots_.push_back(std::move(slot));
}

Plane CameraBuffers::map(Location location, size_t row_bytes, int rows, Slot& slot)
{
    if (slot.parts.empty() || !same_file(slot.parts.back()->fd(), location.fd))
        slot.parts.push_back(std::make_unique<DmaBuf>(location.fd, importer_));
    Buffer& buffer = slot.parts.back()->buffer();
    if (stride_ < row_bytes || location.offset + uint64_t{stride_} * (rows - 1) + row_bytes > buffer.size())
        throw Error(
            fmt::format("the camera's driver describes {} rows of {} bytes at offset {} and stride {}, "
                        "which do not fit its buffer of {} bytes",
                        rows, row_bytes, location.offset, stride_, buffer.size()));
    return {&buffer, location.offset, stride_};
}

Lease<InputBuffer> CameraBuffers::lend(size_t index, const FrameInfo& info)
{
    slots_[index]->frame.info = info;
    return {shared_from_this(), index, *slots_[index]};
}

void CameraBuffers::take_back(size_t index) noexcept
{
    for (const auto& part : slots_[index]->parts)
        part->end_read();
    returned_ |= 1U << index;
    bell_.ring();
}

} // namespace ungrain

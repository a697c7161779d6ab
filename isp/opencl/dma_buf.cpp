#include "isp/opencl/dma_buf.h"

#include <algorithm>

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/dma-buf.h>
#include <linux/dma-heap.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/system_error.h"
#include "isp/opencl/device.h"

namespace ungrain {
namespace {

/// Other failures mean that the memory is no dma-buf, or needs no cache maintenance.
void sync_caches(int fd, uint64_t flags)
{
    dma_buf_sync request{flags};
    while (ioctl(fd, DMA_BUF_IOCTL_SYNC, &request) != 0 && (errno == EINTR || errno == EAGAIN)) {
    }
}

size_t size_of(int fd)
{
    const off_t size = lseek(fd, 0, SEEK_END);
    if (size < 0)
        throw SystemError("cannot measure a frame buffer");
    return size;
}

} // namespace

UniqueFd duplicate(int fd)
{
    UniqueFd copy(::fcntl(fd, F_DUPFD_CLOEXEC, 0));
    if (!copy)
        throw SystemError("cannot duplicate a dma-buf's descriptor", errno, "raise the limit on open files");
    return copy;
}

CpuAccess::CpuAccess(int fd, Importer::Use use)
    : fd_(fd), direction_(use == Importer::Use::Read ? DMA_BUF_SYNC_READ : DMA_BUF_SYNC_RW)
{
    sync_caches(fd_, DMA_BUF_SYNC_START | direction_);
}

CpuAccess::~CpuAccess()
{
    sync_caches(fd_, DMA_BUF_SYNC_END | direction_);
}

DmaBuf::DmaBuf(int fd, Importer& importer)
    : fd_(duplicate(fd)), use_(importer.use()), mapping_(fd, size_of(fd)), access_(fd_.get()),
      pixels_(importer.wrap(mapping_.memory(), fd))
{
    end_access(); // The importer may have timed a read.
    // The whole buffer is downloaded, so its padding would get whatever the device's memory held before.
    if (use_ == Importer::Use::Write && pixels_.route() == Route::Copy)
        buffer().clear(buffer().device().queue());
}

bool DmaBuf::same_as(int fd) const
{
    struct stat a {};
    struct stat b {};
    return fstat(fd_.get(), &a) == 0 && fstat(fd, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

void DmaBuf::use(size_t offset, size_t size)
{
    // Transferring a gap smaller than this is cheaper than starting a second transfer.
    constexpr size_t kSmallGap = 4096;
    Part joined{offset, offset + size};
    for (auto part = used_.begin(); part != used_.end();) {
        if (part->begin < joined.end + kSmallGap && joined.begin < part->end + kSmallGap) {
            joined = {std::min(joined.begin, part->begin), std::max(joined.end, part->end)};
            part = used_.erase(part);
        } else {
            ++part;
        }
    }
    used_.push_back(joined);
    std::ranges::sort(used_, {}, &Part::begin);
}

void DmaBuf::begin_access()
{
    if (pixels_.imported())
        return;
    access_.emplace(fd_.get(), use_);
    if (use_ == Importer::Use::Write)
        return;
    for (const Part& part : used_)
        pixels_.to_device(part.begin, part.end - part.begin);
}

bool heap_would_help(Device& device, int fd, SpeedTest slow)
{
    const Mapping mapping(fd, size_of(fd));
    const CpuAccess access(fd);
    return slow(mapping.memory()) &&
           !Importer(device, Importer::Use::Read, slow).wrap(mapping.memory(), fd).imported();
}

UniqueFd allocate_from_heap(size_t size, const std::string& folder)
{
    // Raspberry Pi OS links the first to a heap that suits the board. The others are the kernel's names for
    // its CMA area. The system heap's pages are scattered, which a camera without an IOMMU cannot take.
    std::string failures;
    for (const char* name : {"vidbuf_cached", "default_cma_region", "linux,cma", "reserved", "cma"}) {
        const std::string path = folder + "/" + name;
        const UniqueFd heap(open(path.c_str(), O_RDONLY | O_CLOEXEC));
        if (!heap && errno == ENOENT)
            continue;
        dma_heap_allocation_data request{};
        request.len = size;
        request.fd_flags = O_RDWR | O_CLOEXEC;
        if (heap && ioctl(heap.get(), DMA_HEAP_IOCTL_ALLOC, &request) == 0)
            return UniqueFd(static_cast<int>(request.fd));
        failures += fmt::format(" {}.", SystemError(path).what());
    }
    if (failures.empty())
        throw Error(
            fmt::format("{} has no contiguous heap; the kernel needs CONFIG_DMABUF_HEAPS_CMA", folder));
    throw Error(
        fmt::format("no dma-heap gave {} bytes.{} Let the group 'video' open it, or raise cma= on the "
                    "kernel's command line",
                    size, failures));
}

} // namespace ungrain

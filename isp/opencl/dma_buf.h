#pragma once

#include <optional>
#include <vector>

#include "base/unique_fd.h"
#include "isp/opencl/mapping.h"

namespace ungrain {

/// Another descriptor of a dma-buf. Throws an Error.
UniqueFd duplicate(int fd);

/// Brackets the CPU's use of a dma-buf, so that neither it nor a device sees stale cache lines.
class CpuAccess {
public:
    explicit CpuAccess(int fd, Importer::Use use = Importer::Use::Read);
    CpuAccess(const CpuAccess&) = delete;
    CpuAccess& operator=(const CpuAccess&) = delete;
    ~CpuAccess();

private:
    int fd_;
    uint64_t direction_;
};

/// A dma-buf that kernels read or write, as the importer says. It is mapped and wrapped once.
class DmaBuf {
public:
    /// The descriptor is only borrowed, and must be open for writing too.
    DmaBuf(int fd, Importer& importer);

    /// Planes of one dma-buf may come with different descriptors.
    bool same_as(int fd) const;
    Buffer& buffer() const { return pixels_.buffer(); }

    /// Declares a byte range of buffer() that a plane occupies. Other bytes may not reach the kernels.
    void use(size_t offset, size_t size);

    /// Queues what the device needs before it works on a new picture.
    void begin_access();
    /// Queues what brings back a picture that kernels have written.
    void download() { pixels_.to_host(); }
    /// Call this after Device::finish(), and before the owner has the buffer back. It is harmless without
    /// begin_access().
    void end_access() { access_.reset(); }

private:
    struct Part {
        size_t begin, end;
    };

    UniqueFd fd_;
    Importer::Use use_;
    Mapping mapping_;
    std::optional<CpuAccess> access_;
    SharedBuffer pixels_;
    std::vector<Part> used_; ///< Sorted, and not overlapping.
};

/// Whether a camera should use buffers from allocate_from_heap() instead of its own, such as `fd`. True if
/// its own are slow to read and the device's route reads them with the CPU.
bool heap_would_help(Device& device, int fd, SpeedTest slow = reads_slowly);

/// A cached, contiguous dma-buf of at least `size` bytes. Throws an Error that says why there is none.
UniqueFd allocate_from_heap(size_t size, const std::string& folder = "/dev/dma_heap");

} // namespace ungrain

#pragma once

#include <optional>
#include <vector>

#include "base/unique_fd.h"
#include "isp/opencl/mapping.h"

namespace ungrain {

/// Another descriptor of a dma-buf. Throws an Error.
UniqueFd duplicate(int fd);

/// Brackets the CPU's reads of a dma-buf, so that it sees no stale cache lines.
class ReadAccess {
public:
    explicit ReadAccess(int fd);
    ReadAccess(const ReadAccess&) = delete;
    ReadAccess& operator=(const ReadAccess&) = delete;
    ~ReadAccess();

private:
    int fd_;
};

/// A camera's dma-buf, which kernels read. It is mapped and wrapped once.
class DmaBuf {
public:
    /// The descriptor is only borrowed, and must be open for writing too.
    DmaBuf(int fd, Importer& importer);

    /// Planes of one dma-buf may come with different descriptors.
    bool same_as(int fd) const;
    Buffer& buffer() const { return pixels_.buffer(); }

    /// Declares bytes of buffer() that a plane takes up. Kernels may find no others there.
    void use(size_t offset, size_t size);

    /// Queues what the device needs before it reads a new picture.
    void begin_read();
    /// Call this after Device::finish(), and before the camera has the buffer back. It is harmless without
    /// begin_read().
    void end_read() { access_.reset(); }

private:
    struct Part {
        size_t begin, end;
    };

    UniqueFd fd_;
    Mapping mapping_;
    std::optional<ReadAccess> access_;
    SharedBuffer pixels_;
    std::vector<Part> used_; ///< In order, and apart.
};

/// Whether a camera had better fill buffers from allocate_from_heap() than its own, of which `fd` is one:
/// they are slow to read, and the device's route reads them with the CPU.
bool heap_would_help(Device& device, int fd, SpeedTest slow = reads_slowly);

/// A cached, contiguous dma-buf of at least `size` bytes. Throws an Error that says why there is none.
UniqueFd allocate_from_heap(size_t size, const std::string& folder = "/dev/dma_heap");

} // namespace ungrain

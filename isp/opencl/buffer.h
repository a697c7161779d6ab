#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "isp/opencl/route.h"

struct _cl_mem; // NOLINT(bugprone-reserved-identifier): OpenCL's own name, without its header

namespace ungrain {

class Device;
class Queue;

/// Memory that kernels read and write. Frames point at it, so it does not move.
class Buffer {
public:
    Buffer(Device& device, size_t size);
    /// A copy of a table, which kernels only read.
    Buffer(Device& device, std::span<const std::byte> table);
    /// Lets the device work on `memory` itself, which must outlive this.
    Buffer(Device& device, std::span<uint8_t> memory, bool writable);
    /// Imports a dma-buf by Route::Khronos or Route::Arm, for kernels only. `fd` is only borrowed.
    /// From a kernel's use until the next Device::finish(), the memory is the device's.
    Buffer(Device& device, int fd, size_t size, Route route, bool writable);
    ~Buffer();
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;

    Device& device() const { return device_; }
    size_t size() const { return size_; }
    _cl_mem* handle() const { return handle_.get(); }
    bool needs_acquiring() const { return needs_acquiring_; }

    /// Transfers go to the device's own queue, unless one is given. The host's memory stays in use until the
    /// queue has passed that point.
    void write(std::span<const uint8_t> from, size_t offset = 0);
    void write(Queue& queue, std::span<const uint8_t> from, size_t offset = 0);
    void read(std::span<uint8_t> to, bool wait = false) const;
    void read(Queue& queue, std::span<uint8_t> to, bool wait = false) const;
    void clear(Queue& queue);
    /// From one that is at least as large.
    void copy(Queue& queue, const Buffer& from);

private:
    Device& device_;
    size_t size_;
    bool needs_acquiring_ = false;
    std::shared_ptr<_cl_mem> handle_;
};

/// Memory that the host and the device access alternately.
class SharedBuffer {
public:
    /// Allocates memory that suits the device: shared with it if it can, else pinned for quick copies.
    SharedBuffer(Device& device, size_t size);
    /// Uses a mapping that outlives this. An import needs the dma-buf behind it, whose descriptor it only
    /// borrows. Throws an Error if the device refuses the route.
    SharedBuffer(Device& device, std::span<uint8_t> memory, Route route, bool writable, int fd = -1);

    std::span<uint8_t> memory() const { return memory_; }
    Buffer& buffer() const { return *buffer_; }
    Route route() const { return route_; }
    bool imported() const { return route_ == Route::Khronos || route_ == Route::Arm; }

    /// Queue these after the host has written, and before it reads. A copy into a mapping waits for the
    /// device.
    void to_device() { to_device(0, memory_.size()); }
    void to_device(size_t offset, size_t size);
    void to_host();

private:
    std::shared_ptr<uint8_t> allocation_;
    /// A driver may have to pin the memory that it reads a buffer into, and cannot pin a display's mapping.
    std::shared_ptr<uint8_t> staging_;
    std::span<uint8_t> memory_;
    Route route_;
    std::unique_ptr<Buffer> buffer_;
};

} // namespace ungrain

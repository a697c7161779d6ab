#include "isp/opencl/buffer.h"

#include <cstdlib>
#include <cstring>

#include "isp/opencl/cl.h"

namespace ungrain {
namespace {

// Drivers copy behind our back unless a host pointer's address and size are aligned.
constexpr size_t kPage = 4096;

std::shared_ptr<_cl_mem> create(Device& device, cl_mem_flags flags, size_t size, void* memory = nullptr)
{
    cl_int status = CL_SUCCESS;
    cl_mem handle = clCreateBuffer(device.impl().context(), flags, size, memory, &status);
    check(status, flags & CL_MEM_USE_HOST_PTR ? "sharing memory with the device" : "allocating a buffer");
    return {handle, clReleaseMemObject};
}

std::shared_ptr<uint8_t> allocate_pages(size_t size)
{
    auto* memory = static_cast<uint8_t*>(std::aligned_alloc(kPage, size));
    if (!memory)
        check(CL_OUT_OF_HOST_MEMORY, "allocating a frame");
    return {memory, std::free};
}

/// The driver's own host memory, which a discrete GPU reaches by DMA.
std::shared_ptr<uint8_t> allocate_pinned(Device& device, size_t size)
{
    const auto buffer = create(device, CL_MEM_ALLOC_HOST_PTR, size);
    const cl::CommandQueue queue = device.queue().impl().handle;
    cl_int status = CL_SUCCESS;
    void* memory = clEnqueueMapBuffer(queue(), buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0,
                                      nullptr, nullptr, &status);
    check(status, "mapping a buffer");
    return {static_cast<uint8_t*>(memory), [buffer, queue](uint8_t* mapped) {
                clEnqueueUnmapMemObject(queue(), buffer.get(), mapped, 0, nullptr, nullptr);
            }};
}

} // namespace

Buffer::Buffer(Device& device, size_t size)
    // Otherwise PoCL allocates at the first use, and aborts if it cannot.
    : device_(device), size_(size),
      handle_(create(device, device.info().is_cpu ? CL_MEM_ALLOC_HOST_PTR : CL_MEM_READ_WRITE, size))
{
    device_.buffer_bytes_ += size_;
}

Buffer::Buffer(Device& device, std::span<const std::byte> table)
    : device_(device), size_(table.size()), handle_(create(device, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                                           size_, const_cast<std::byte*>(table.data())))
{
    device_.buffer_bytes_ += size_;
}

Buffer::Buffer(Device& device, std::span<uint8_t> memory, bool writable)
    : device_(device), size_(memory.size()),
      handle_(create(device, CL_MEM_USE_HOST_PTR | (writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY), size_,
                     memory.data()))
{
    device_.buffer_bytes_ += size_;
}

Buffer::Buffer(Device& device, int fd, size_t size, Route route, bool writable)
    : device_(device), size_(size), needs_acquiring_(route == Route::Khronos),
      handle_(device.impl().import_dma_buf(fd, size, route, writable))
{
    device_.buffer_bytes_ += size_;
}

Buffer::~Buffer()
{
    device_.buffer_bytes_ -= size_;
}

void Buffer::write(std::span<const uint8_t> from, size_t offset)
{
    write(device_.queue(), from, offset);
}

void Buffer::write(Queue& queue, std::span<const uint8_t> from, size_t offset)
{
    check(clEnqueueWriteBuffer(queue.impl().handle(), handle(), CL_FALSE, offset, from.size(), from.data(), 0,
                               nullptr, nullptr),
          "sending a frame to the device");
}

void Buffer::read(std::span<uint8_t> to, bool wait) const
{
    read(device_.queue(), to, wait);
}

void Buffer::read(Queue& queue, std::span<uint8_t> to, bool wait) const
{
    check(clEnqueueReadBuffer(queue.impl().handle(), handle(), wait, 0, to.size(), to.data(), 0, nullptr,
                              nullptr),
          "fetching a frame from the device");
}

void Buffer::clear(Queue& queue)
{
    const uint8_t zero = 0;
    check(clEnqueueFillBuffer(queue.impl().handle(), handle(), &zero, 1, 0, size_, 0, nullptr, nullptr),
          "clearing a buffer");
}

void Buffer::copy(Queue& queue, const Buffer& from)
{
    check(
        clEnqueueCopyBuffer(queue.impl().handle(), from.handle(), handle(), 0, 0, size_, 0, nullptr, nullptr),
        "copying a buffer");
}

std::string_view to_string(Route route)
{
    switch (route) {
    case Route::Khronos: return "Khronos import";
    case Route::Arm: return "Arm import";
    case Route::HostPointer: return "host pointer";
    case Route::Copy: break;
    }
    return "copy";
}

SharedBuffer::SharedBuffer(Device& device, size_t size)
    : route_(device.info().shares_host_memory ? Route::HostPointer : Route::Copy)
{
    if (route_ == Route::HostPointer) {
        const size_t whole_pages = (size + kPage - 1) / kPage * kPage;
        allocation_ = allocate_pages(whole_pages);
        buffer_ = std::make_unique<Buffer>(device, std::span(allocation_.get(), whole_pages), true);
    } else {
        allocation_ = allocate_pinned(device, size);
        buffer_ = std::make_unique<Buffer>(device, size);
    }
    memory_ = {allocation_.get(), size};
}

SharedBuffer::SharedBuffer(Device& device, std::span<uint8_t> memory, Route route, bool writable, int fd)
    : memory_(memory), route_(route)
{
    if (imported())
        buffer_ = std::make_unique<Buffer>(device, fd, memory.size(), route, writable);
    else if (route == Route::HostPointer)
        buffer_ = std::make_unique<Buffer>(device, memory, writable);
    else
        buffer_ = std::make_unique<Buffer>(device, memory.size());
    if (route == Route::Copy && writable)
        staging_ = allocate_pinned(device, memory.size());
}

void SharedBuffer::to_device(size_t offset, size_t size)
{
    if (!imported())
        buffer_->write(memory_.subspan(offset, size), offset);
}

void SharedBuffer::to_host()
{
    if (staging_) {
        buffer_->read({staging_.get(), memory_.size()}, true);
        std::memcpy(memory_.data(), staging_.get(), memory_.size());
    } else if (!imported()) {
        buffer_->read(memory_);
    }
}

} // namespace ungrain

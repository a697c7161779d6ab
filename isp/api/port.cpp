#include "isp/api/port.h"

#include <algorithm>
#include <utility>

#include "isp/opencl/device.h"

namespace ungrain::api {
namespace {

/// As many buffers as V4L2 usually allows.
constexpr size_t kMostFrames = 32;

std::span<uint8_t> block_of(const UngrainPlane& plane)
{
    return {static_cast<uint8_t*>(plane.data), plane.size};
}

} // namespace

Frame Port::open(const CallerPlanes& caller)
{
    // After a failure of the device, the last frame may not have been closed.
    blocks_.clear();
    in_use_ = 0;
    caller_ = caller;
    is_open_ = true;
    in_place_ = works_in_place();
    return in_place_ ? open_lent_memory() : caller_.on_host ? open_host_memory() : open_dma_bufs();
}

bool Port::works_in_place()
{
    const DeviceInfo& info = device_.info();
    if (!caller_.lent || !info.is_cpu || !info.shares_host_memory || info.copies_host_pointers)
        return false;
    // Filters read each sample many times, so a camera's uncached mapping is better copied.
    if (!uncached_)
        uncached_ = reads() && reads_slowly(block_of(caller_.planes[0]));
    return !*uncached_;
}

Frame Port::open_lent_memory()
{
    std::array<Plane, 3> planes;
    for (int i = 0; i < caller_.count(); ++i) {
        const UngrainPlane& plane = caller_.planes[i];
        const auto block = block_of(plane);
        if (i == 0 || plane.data != caller_.planes[i - 1].data || plane.size != caller_.planes[i - 1].size)
            blocks_.emplace_back(device_, block, Route::HostPointer, !reads());
        planes[i] = {&blocks_.back().buffer(), plane.offset, plane.stride};
    }
    return make_frame(caller_.packed.format, caller_.packed.size, {}, planes);
}

Frame Port::open_host_memory()
{
    if (!copy_ || copy_->memory().size() != caller_.packed.bytes())
        copy_.emplace(device_, caller_.packed.bytes());
    if (reads()) {
        caller_.copy_to(copy_->memory());
        copy_->to_device();
    }
    return caller_.packed.frame(copy_->buffer());
}

Frame Port::open_dma_bufs()
{
    std::array<Plane, 3> planes;
    for (int i = 0; i < caller_.count(); ++i) {
        const UngrainPlane& plane = caller_.planes[i];
        DmaBuf& memory = import(plane.fd);
        memory.use(plane.offset, caller_.span(i));
        planes[i] = {&memory.buffer(), plane.offset, plane.stride};
    }
    while (dma_bufs_.size() > kMostFrames * in_use_)
        dma_bufs_.pop_back();
    std::for_each_n(dma_bufs_.begin(), in_use_, [](DmaBuf& memory) { memory.begin_access(); });
    return make_frame(caller_.packed.format, caller_.packed.size, {}, planes);
}

DmaBuf& Port::import(int fd)
{
    const auto known = std::ranges::find_if(dma_bufs_, [&](const DmaBuf& each) { return each.same_as(fd); });
    if (known == dma_bufs_.end())
        dma_bufs_.emplace_front(fd, importer_);
    else if (std::distance(dma_bufs_.begin(), known) < in_use_)
        return *known;
    else
        dma_bufs_.splice(dma_bufs_.begin(), dma_bufs_, known);
    ++in_use_;
    return dma_bufs_.front();
}

void Port::close()
{
    if (!std::exchange(is_open_, false))
        return;
    const bool copies_out = !reads() && caller_.on_host && !in_place_;
    if (copies_out) {
        copy_->to_host();
    } else if (!reads()) {
        std::ranges::for_each(blocks_, &SharedBuffer::to_host);
        std::for_each_n(dma_bufs_.begin(), in_use_, [](DmaBuf& memory) { memory.download(); });
    }
    device_.finish();
    blocks_.clear();
    if (copies_out)
        caller_.copy_from(copy_->memory());
    std::for_each_n(dma_bufs_.begin(), std::exchange(in_use_, 0),
                    [](DmaBuf& memory) { memory.end_access(); });
}

void Port::clear()
{
    is_open_ = false;
    in_use_ = 0;
    blocks_.clear();
    uncached_.reset();
    dma_bufs_.clear();
}

bool Port::holds_any_of(const CallerPlanes& other) const
{
    const auto start = [](const CallerPlanes& of) {
        return block_of(of.planes[0]).data() + of.planes[0].offset;
    };
    if (is_open_ && caller_.lent && other.on_host)
        return start(caller_) == start(other);
    const auto is_among_them = [&](const DmaBuf& memory) {
        return std::any_of(other.planes.begin(), other.planes.begin() + other.count(),
                           [&](const UngrainPlane& plane) { return memory.same_as(plane.fd); });
    };
    return !other.on_host &&
           std::any_of(dma_bufs_.begin(), std::next(dma_bufs_.begin(), in_use_), is_among_them);
}

Hop Port::hop() const
{
    if (!caller_.on_host)
        return importer_.hop();
    if (in_place_)
        return {"host pointer", 0, "the CPU works on the lent memory itself"};
    return {"copy", 1 + (copy_ ? hop_of(*copy_).copies : 0), "the frame is in host memory"};
}

} // namespace ungrain::api

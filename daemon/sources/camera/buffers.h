#pragma once

#include <array>
#include <atomic>
#include <span>
#include <vector>

#include "daemon/event_loop.h"
#include "daemon/pipeline/source.h"
#include "isp/opencl/mapping.h"

namespace ungrain {

/// A camera's dma-bufs, each mapped and wrapped once. It holds nothing of the camera's, so its
/// leases may outlast the camera. The main thread owns it, through a shared_ptr.
class CameraBuffers final : public Lender, public std::enable_shared_from_this<CameraBuffers> {
public:
    /// One in work and one waiting leave the driver three, enough to ride out a late requeue.
    static constexpr unsigned kWantedCount = 5;
    static constexpr size_t kMaxCount = 32;

    /// Where a plane starts. The descriptor is only borrowed.
    struct Location {
        int fd;
        size_t offset;
        size_t stride = 0; ///< For chroma, 0 means the usual one for that of luma.
    };
    /// For each Location, how many bytes later its picture starts this time.
    using Shifts = std::array<size_t, 3>;

    CameraBuffers(Device& device, const Format& format);
    ~CameraBuffers() override;

    /// Adds the next frame buffer, from a location for each plane, or from one if the others follow it
    /// without a gap. Throws an Error if a plane does not fit its dma-buf.
    void add(std::span<const Location> locations);
    Hop hop() const { return importer_.hop(); }
    /// Where, without a shift, the last row that belongs to a Location ends in its dma-buf.
    size_t end_of(size_t index, size_t location) const;

    /// Throws an Error if a shifted plane does not fit.
    Lease<InputBuffer> lend(size_t index, const FrameInfo& info, const Shifts& shifts = {});
    /// Rings when a lease is dropped.
    const Doorbell& bell() const { return bell_; }
    /// A bit for each buffer that has come back since the last call.
    uint32_t collect() { return returned_.exchange(0); }

private:
    class Slot;

    void take_back(size_t index) noexcept override;
    void place(Slot& slot, const Shifts& shifts) const;

    Format format_;
    Importer importer_;
    std::vector<std::unique_ptr<Slot>> slots_;
    std::atomic<uint32_t> returned_ = 0;
    Doorbell bell_;
};

} // namespace ungrain

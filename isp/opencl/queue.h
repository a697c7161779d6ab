#pragma once

#include <cstdint>
#include <memory>

namespace ungrain {

class Device;

/// What some kernels have cost so far.
struct Meter {
    uint64_t nanoseconds = 0;
    uint64_t launches = 0;
    uint64_t bytes = 0; ///< Of frame memory read and written, counting each sample once a launch.
};

/// A point in a queue. Any thread may wait for it.
class Fence {
public:
    /// Throws an Error if a kernel since the fence before has failed.
    void wait() const;

private:
    friend class Queue;
    struct Events;
    std::shared_ptr<Events> events_;
};

/// Work for a device, done in order. One thread at a time uses a queue. With a second, one thread can build a
/// chain while another runs one.
class Queue {
public:
    explicit Queue(Device& device);
    ~Queue();

    Device& device() const { return device_; }

    /// Waits for all queued work. Like fence(), it hands back the dma-bufs that kernels have used.
    void finish();
    /// Starts the work queued so far, and marks its end. If `spent` is the only copy of an old fence, its
    /// memory is reused to avoid an allocation.
    Fence fence(Fence spent = {});
    /// Work queued from now on starts only after a fence of another queue. The caller does not wait.
    void start_after(const Fence& fence);

    /// Charges the kernels queued from now on to `meter`, or to nothing. A timed meter must live until
    /// the next finish().
    void charge(Meter* meter, bool timed = false);

    struct Impl;
    Impl& impl() const { return *impl_; }

private:
    Device& device_;
    std::unique_ptr<Impl> impl_;
};

} // namespace ungrain

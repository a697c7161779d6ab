#include "isp/opencl/queue.h"

#include <algorithm>
#include <utility>

#include "isp/opencl/cl.h"
#include "isp/opencl/kernel_cache.h"

namespace ungrain {
namespace {

/// The error that ended a finished launch, if one did. clFinish() and markers need not report it.
cl_int outcome(const cl::Event& launch)
{
    cl_int status = CL_COMPLETE;
    launch.getInfo(CL_EVENT_COMMAND_EXECUTION_STATUS, &status);
    return std::min(status, CL_SUCCESS);
}

uint64_t nanoseconds(const cl::Event& launch)
{
    cl_ulong start = 0;
    cl_ulong end = 0;
    const bool known = launch.getProfilingInfo(CL_PROFILING_COMMAND_START, &start) == CL_SUCCESS &&
                       launch.getProfilingInfo(CL_PROFILING_COMMAND_END, &end) == CL_SUCCESS;
    return known && end > start ? end - start : 0;
}

} // namespace

struct Fence::Events {
    cl::Event marker;
    std::vector<cl::Event> launches;
};

void Fence::wait() const
{
    if (!events_)
        return;
    check(events_->marker.wait(), "waiting for the device");
    for (const cl::Event& launch : events_->launches)
        check(outcome(launch), "running a kernel");
}

Queue::Impl::Impl(const Device::Impl& owner) : device(&owner)
{
    cl_int status = CL_SUCCESS;
    handle = cl::CommandQueue(owner.context, owner.device, 0, &status);
    check(status, "making a queue on", owner.info.name);
}

bool Queue::Impl::start_profiling()
{
    if (!other() && !cannot_profile) {
        cl_int status = CL_SUCCESS;
        other = cl::CommandQueue(device->context, device->device, CL_QUEUE_PROFILING_ENABLE, &status);
        // The specification demands profiling, but rusticl refuses it on GPUs without timestamps.
        cannot_profile = status != CL_SUCCESS;
    }
    if (!profiling && !cannot_profile) {
        check(handle.finish(), "waiting for the device");
        std::swap(handle, other);
        profiling = true;
    }
    return profiling;
}

Queue::Impl::~Impl()
{
    release_all();
    handle.finish();
}

Queue::Queue(Device& device) : device_(device), impl_(std::make_unique<Impl>(device.impl())) {}

Queue::~Queue() = default;

void Queue::finish()
{
    Impl& queue = *impl_;
    const cl_int released = queue.release_all();
    const cl_int finished = queue.handle.finish();
    if (std::exchange(queue.profiling, false))
        std::swap(queue.handle, queue.other);
    cl_int executed = CL_SUCCESS;
    for (const auto& [event, meter] : queue.launches) {
        executed = std::min(executed, outcome(event));
        if (meter)
            meter->nanoseconds += nanoseconds(event);
    }
    queue.launches.clear(); // Before anything throws, as the meters need not outlive this call.
    // PoCL writes a kernel's code at its first launch. Seal it now rather than at exit, because a daemon may
    // run until the power is cut.
    if (std::exchange(queue.has_new_kernels, false))
        seal_kernel_cache();
    check(finished, "waiting for the device");
    check(executed, "running a kernel");
    check(released, "handing back a dma-buf");
}

Fence Queue::fence(Fence spent)
{
    Impl& queue = *impl_;
    check(queue.release_all(), "handing back a dma-buf");
    std::shared_ptr<Fence::Events> events = std::move(spent.events_);
    if (events.use_count() != 1)
        events = std::make_shared<Fence::Events>();
    events->launches.clear();
    events->launches.reserve(queue.launches.capacity());
    check(queue.handle.enqueueMarkerWithWaitList(nullptr, &events->marker), "queueing a marker");
    check(queue.handle.flush(), "starting the queue");
    for (const Impl::Launch& launch : queue.launches)
        events->launches.push_back(launch.event);
    std::erase_if(queue.launches, [](const Impl::Launch& launch) { return !launch.meter; });
    Fence fence;
    fence.events_ = std::move(events);
    return fence;
}

void Queue::start_after(const Fence& fence)
{
    if (fence.events_)
        check(clEnqueueBarrierWithWaitList(impl_->handle(), 1, &fence.events_->marker(), nullptr),
              "queueing a barrier");
}

void Queue::charge(Meter* meter, bool timed)
{
    impl_->meter = meter;
    impl_->timed = meter && timed;
}

} // namespace ungrain

#include "isp/opencl/device.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/error.h"
#include "isp/opencl/cl.h"
#include "isp/opencl/kernel_cache.h"
#include "isp/opencl/route_names.h"

namespace ungrain {
namespace {

thread_local Device::Queue* side_queue = nullptr;

Schedule suitable_schedule(const DeviceInfo& info)
{
    if (info.is_cpu && !info.is_gpu)
        return find_schedule("cpu");
    return find_schedule(info.has_fast_local_memory ? "gpu" : "mobile");
}

std::string_view cure_for(cl_int status)
{
    switch (status) {
    case CL_OUT_OF_HOST_MEMORY:
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
        return "The device is short of memory: try a smaller frame or a shorter chain";
    case CL_OUT_OF_RESOURCES: // Drivers also report a fault or a reset of the GPU so.
        return "The device is short of memory, or has been reset (see dmesg): try a smaller frame or a "
               "shorter chain";
    default: return "Check the driver with clinfo, or try 'device: cpu', which needs pocl-opencl-icd";
    }
}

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

void check(cl_int status, std::string_view action, std::string_view object)
{
    if (status != CL_SUCCESS)
        throw Error(fmt::format("OpenCL error {} from {}{}{}. {}", status, action, object.empty() ? "" : " ",
                                object, cure_for(status)));
}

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

Device::Device(std::string_view selector) : impl_(std::make_unique<Impl>())
{
    cl_int status = CL_SUCCESS;
    impl_->device = select_device(selector);
    impl_->info = describe(impl_->device);
    impl_->info.copies_host_pointers = impl_->info.shares_host_memory && copies_host_pointers(impl_->device);
    impl_->imports = Imports(impl_->device);
    impl_->schedule = suitable_schedule(impl_->info);
    impl_->context = cl::Context(impl_->device, nullptr, nullptr, nullptr, &status);
    check(status, "opening", impl_->info.name);
    impl_->main_queue = std::make_unique<Queue>(*impl_);
}

Device::~Device()
{
    impl_->main_queue.reset(); // It waits for its work, which needs the programs.
    seal_kernel_cache();
}

Device::Queue::Queue(const Impl& owner) : device(&owner)
{
    cl_int status = CL_SUCCESS;
    handle = cl::CommandQueue(owner.context, owner.device, 0, &status);
    check(status, "making a queue on", owner.info.name);
}

bool Device::Queue::start_profiling()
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

Device::Queue::~Queue()
{
    release_all();
    handle.finish();
}

Device::Queue& Device::Impl::queue()
{
    return side_queue && side_queue->device == this ? *side_queue : *main_queue;
}

Device::SideQueue::SideQueue(Device& device) : queue_(std::make_unique<Queue>(device.impl()))
{
    side_queue = queue_.get();
}

Device::SideQueue::~SideQueue()
{
    side_queue = nullptr;
}

const DeviceInfo& Device::info() const
{
    return impl_->info;
}

const Schedule& Device::schedule() const
{
    return impl_->schedule;
}

void Device::set_schedule(const Schedule& schedule)
{
    impl_->schedule = schedule;
}

std::optional<Route> Device::forced_route() const
{
    return impl_->forced_route;
}

void Device::force_route(std::optional<Route> route)
{
    if (route && std::ranges::count(info().routes, *route) == 0) {
        std::string names;
        for (const Route offered : info().routes)
            names += fmt::format(", {}", route_name(offered));
        throw ConfigError(fmt::format("{} does not offer the route '{}'. Set 'route' to one of: auto{}",
                                      info().name, route_name(route), names));
    }
    impl_->forced_route = route;
}

void Device::on_warning(std::function<void(const std::string&)> warn)
{
    impl_->warn = std::move(warn);
}

size_t Device::buffer_bytes() const
{
    return impl_->buffer_bytes;
}

void Device::finish()
{
    Queue& queue = impl_->queue();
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
    // A daemon may end only with a power cut, and PoCL writes a kernel's code at its first launch.
    if (std::exchange(queue.has_compiled, false))
        seal_kernel_cache();
    check(finished, "waiting for the device");
    check(executed, "running a kernel");
    check(released, "handing back a dma-buf");
}

Fence Device::fence()
{
    Queue& queue = impl_->queue();
    check(queue.release_all(), "handing back a dma-buf");
    const auto events = std::make_shared<Fence::Events>();
    check(queue.handle.enqueueMarkerWithWaitList(nullptr, &events->marker), "queueing a marker");
    check(queue.handle.flush(), "starting the queue");
    for (const Queue::Launch& launch : queue.launches)
        events->launches.push_back(launch.event);
    std::erase_if(queue.launches, [](const Queue::Launch& launch) { return !launch.meter; });
    Fence fence;
    fence.events_ = events;
    return fence;
}

void Device::charge(Meter* meter, bool timed)
{
    impl_->queue().meter = meter;
    impl_->queue().timed = meter && timed;
}

} // namespace ungrain

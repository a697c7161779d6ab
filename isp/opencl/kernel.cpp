#include "isp/opencl/kernel.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include <fmt/core.h>

#include "base/error.h"
#include "isp/opencl/buffer.h"
#include "isp/opencl/cl.h"

namespace ungrain {
namespace {

/// If a kernel has never launched at its group size, a smaller size becomes permanent after this many
/// consecutive refusals.
constexpr int kRefusalsToSettle = 3;

/// Drivers may refuse at launch a group size that they advertised: Vivante's reports an invalid size, and
/// others run out of registers.
bool may_blame_group(cl_int status)
{
    return status == CL_INVALID_WORK_GROUP_SIZE || status == CL_OUT_OF_RESOURCES;
}

} // namespace

Kernel::Kernel(const Program& program, const char* name)
    : device_(program.device_), name_(name), tile_(program.schedule_.tile)
{
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program.handle_, name, &status);
    check(status, "making the kernel", name);
    handle_ = {kernel, clReleaseKernel};

    const auto query = [&](cl_kernel_work_group_info what, auto answer) {
        check(
            clGetKernelWorkGroupInfo(kernel, device_.impl().device(), what, sizeof answer, &answer, nullptr),
            "asking about the kernel", name);
        return answer;
    };
    // A kernel may allow fewer work-items than its device advertises.
    group_ = std::min({query(CL_KERNEL_WORK_GROUP_SIZE, size_t{0}), device_.info().max_group,
                       static_cast<size_t>(program.schedule_.group)});
    // Not every driver refuses such a launch.
    if (const cl_ulong needed = query(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong{0});
        needed > device_.info().local_memory)
        throw Error(fmt::format("the kernel {} needs {} bytes of local memory, and {} has {}. Try another "
                                "'device', such as cpu",
                                name, needed, device_.info().name, device_.info().local_memory));
}

void Kernel::push(const Buffer& buffer)
{
    cl_mem handle = buffer.handle();
    if (buffer.needs_acquiring())
        check(queue_->impl().acquire(handle), "taking over a dma-buf");
    push_bytes(&handle, sizeof(cl_mem));
}

void Kernel::push(const Plane& plane)
{
    push(*plane.buffer);
    push(cl_int4{{static_cast<int>(plane.offset), static_cast<int>(plane.stride), plane.step, 0}});
}

void Kernel::push_bytes(const void* value, size_t size)
{
    check(clSetKernelArg(handle_.get(), next_argument_++, size, value), "an argument of the kernel", name_);
}

/// Starts the kernel in the largest group that the driver takes now.
_cl_event* Kernel::start(Size area)
{
    const Queue::Impl& queue = queue_->impl();
    cl_event event = nullptr;
    size_t group = group_;
    const auto enqueue = [&] {
        const std::array<size_t, 2> local{group, 1};
        const std::array<size_t, 2> global{group * divide_up(area.width, tile_.width),
                                           static_cast<size_t>(divide_up(area.height, tile_.height))};
        return clEnqueueNDRangeKernel(queue.handle(), handle_.get(), 2, nullptr, global.data(), local.data(),
                                      0, nullptr, &event);
    };
    cl_int status = enqueue();
    if (status == CL_OUT_OF_RESOURCES) { // Earlier launches may still hold the resources.
        check(queue.handle.finish(), "waiting for the device");
        status = enqueue();
    }
    const cl_int refusal = status;
    while (may_blame_group(status) && group > 1) {
        group /= 2;
        status = enqueue();
    }
    check(status, "starting the kernel", name_);

    if (group == group_) {
        has_started_ = true;
        refusals_ = 0;
        return event;
    }
    if (refusals_++ == 0)
        device_.warn_(fmt::format("{} refused the kernel {} in groups of {} (OpenCL error {}), so it "
                                  "runs in groups of {}, which may be slower",
                                  device_.info().name, name_, group_, refusal, group));
    if (refusal == CL_INVALID_WORK_GROUP_SIZE || (!has_started_ && refusals_ >= kRefusalsToSettle))
        group_ = group;
    return event;
}

void Kernel::launch(Size area, size_t bytes)
{
    Queue::Impl& queue = queue_->impl();
    // Without profiling, a timed kernel runs alone and is measured with the host's clock.
    const bool by_clock = queue.timed && !queue.start_profiling();
    if (by_clock)
        check(queue.handle.finish(), "waiting for the device");
    const auto before = std::chrono::steady_clock::now();
    cl::Event event(start(area));
    if (by_clock) {
        check(event.wait(), "running the kernel", name_);
        queue.meter->nanoseconds +=
            std::chrono::nanoseconds(std::chrono::steady_clock::now() - before).count();
    }
    queue.launches.push_back({std::move(event), queue.timed && !by_clock ? queue.meter : nullptr});
    queue.has_new_kernels |= std::exchange(is_new_, false);
    if (queue.meter) {
        ++queue.meter->launches;
        queue.meter->bytes += bytes;
    }
}

} // namespace ungrain

#include "isp/opencl/device.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.h"
#include "isp/opencl/cl.h"
#include "isp/opencl/kernel_cache.h"
#include "isp/opencl/route.h"

namespace ungrain {
namespace {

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
    case CL_OUT_OF_RESOURCES: // Drivers also use this code for a GPU fault or reset.
        return "The device is short of memory, or has been reset (see dmesg): try a smaller frame or a "
               "shorter chain";
    default: return "Check the driver with clinfo, or try 'device: cpu', which needs pocl-opencl-icd";
    }
}

} // namespace

void check(cl_int status, std::string_view action, std::string_view object)
{
    if (status != CL_SUCCESS)
        throw Error(fmt::format("OpenCL error {} from {}{}{}. {}", status, action, object.empty() ? "" : " ",
                                object, cure_for(status)));
}

Device::Device(std::string_view selector) : impl_(std::make_unique<Impl>())
{
    cl_int status = CL_SUCCESS;
    impl_->device = select_device(selector);
    impl_->info = describe(impl_->device);
    impl_->info.copies_host_pointers = impl_->info.shares_host_memory && copies_host_pointers(impl_->device);
    impl_->imports = Imports(impl_->device);
    schedule_ = suitable_schedule(impl_->info);
    impl_->context = cl::Context(impl_->device, nullptr, nullptr, nullptr, &status);
    check(status, "opening", impl_->info.name);
    queue_ = std::make_unique<Queue>(*this);
}

Device::~Device()
{
    queue_.reset(); // It waits for its work, which needs the programs.
    seal_kernel_cache();
}

const DeviceInfo& Device::info() const
{
    return impl_->info;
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
    forced_route_ = route;
}

} // namespace ungrain

// Which OpenCL devices there are, and which of them a selector means.

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "isp/opencl/cl.h"

namespace ungrain {
namespace {

std::vector<cl::Platform> all_platforms()
{
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms); // The loader treats having no platform as an error.
    return platforms;
}

/// One broken driver does not hide the devices of the others.
std::vector<cl::Device> all_devices()
{
    std::vector<cl::Device> all;
    for (const cl::Platform& platform : all_platforms()) {
        std::vector<cl::Device> devices;
        platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
        all.insert(all.end(), devices.begin(), devices.end());
    }
    return all;
}

/// Why the kernels cannot run on a device that is listed, or nothing if they can.
std::string_view flaw_of(const cl::Device& device)
{
    if (device.getInfo<CL_DEVICE_AVAILABLE>() == CL_FALSE)
        return "is not available";
    if (device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == CL_FALSE)
        return "has no OpenCL C compiler";
    // Mesa's older driver, Clover, comes in one package with rusticl.
    const std::string version = device.getInfo<CL_DEVICE_VERSION>();
    if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1"))
        return "has a driver older than OpenCL 1.2";
    return {};
}

bool matches(const DeviceInfo& info, std::string_view selector)
{
    if (selector == "auto")
        return true;
    if (selector == "gpu")
        return info.is_gpu;
    if (selector == "cpu")
        return info.is_cpu;
    return lower_case(info.name).find(lower_case(selector)) != std::string::npos;
}

std::string why_there_is_none()
{
    std::string drivers;
    for (const cl::Platform& platform : all_platforms())
        drivers += fmt::format("{}'{}'", drivers.empty() ? "" : ", ", platform.getInfo<CL_PLATFORM_NAME>());
    if (drivers.empty())
        return "no OpenCL driver is installed, or none loads, as when memory is short";
    return fmt::format("the installed drivers ({}) show none. PoCL hides its device if it is short of memory "
                       "or cannot make its kernel cache",
                       drivers);
}

constexpr cl_uint kIntel = 0x8086; ///< Its PCI vendor ID.

constexpr std::string_view kCpuCure = "To run on the CPU, install PoCL: 'sudo apt install pocl-opencl-icd'";
constexpr std::string_view kGpuCure =
    "For a GPU, install its driver (mesa-opencl-icd, intel-opencl-icd or the vendor's) and join the group "
    "'render'; Mesa also needs its driver named, as in RUSTICL_ENABLE=panfrost";

} // namespace

DeviceInfo describe(const cl::Device& device)
{
    const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
    cl_bool unified = CL_FALSE;
    device.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &unified);
    std::vector<Route> routes = Imports(device).routes();
    if (unified == CL_TRUE)
        routes.push_back(Route::HostPointer);
    routes.push_back(Route::Copy);
    // Our groups are one row of work-items, and a row has a limit of its own.
    size_t max_group = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>();
    if (const auto sides = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>(); !sides.empty())
        max_group = std::min(max_group, sides.front());
    return {
        .name = device.getInfo<CL_DEVICE_NAME>(),
        .platform = cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>(),
        .driver = device.getInfo<CL_DRIVER_VERSION>(),
        .is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0,
        .is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0,
        .shares_host_memory = unified == CL_TRUE,
        .has_fast_local_memory = device.getInfo<CL_DEVICE_LOCAL_MEM_TYPE>() == CL_LOCAL,
        .compute_units = static_cast<int>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
        .local_memory = static_cast<size_t>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()),
        .max_group = max_group,
        .routes = std::move(routes),
        // Intel's driver cannot pin a dumb buffer, and imports one as cached, which scan-out does not snoop.
        .suits_scanout = !((type & CL_DEVICE_TYPE_GPU) && device.getInfo<CL_DEVICE_VENDOR_ID>() == kIntel),
    };
}

bool copies_host_pointers(const cl::Device& device)
{
    constexpr size_t kPage = 4096;
    constexpr uint8_t kMark = 1;
    alignas(kPage) std::array<uint8_t, kPage> memory{};
    const cl::Context context(device);
    const cl::CommandQueue queue(context, device);
    const cl::Buffer buffer(context, CL_MEM_USE_HOST_PTR, kPage, memory.data());
    // A driver that shares the memory shows the change without being asked to read it back.
    return queue.enqueueFillBuffer(buffer, kMark, 0, kPage) == CL_SUCCESS && queue.finish() == CL_SUCCESS &&
           memory.back() != kMark;
}

std::vector<DeviceInfo> Device::list()
{
    std::vector<DeviceInfo> infos;
    for (const cl::Device& device : all_devices()) {
        DeviceInfo& info = infos.emplace_back(describe(device));
        info.copies_host_pointers =
            flaw_of(device).empty() && info.shares_host_memory && copies_host_pointers(device);
    }
    return infos;
}

cl::Device select_device(std::string_view selector)
{
    std::vector<cl::Device> devices = all_devices();
    if (devices.empty())
        throw Error(
            fmt::format("there is no OpenCL device: {}. {}. {}", why_there_is_none(), kCpuCure, kGpuCure));
    std::stable_partition(devices.begin(), devices.end(),
                          [](const cl::Device& device) { return describe(device).is_gpu; });

    std::string names;
    std::string flaws;
    for (const cl::Device& device : devices) {
        const DeviceInfo info = describe(device);
        const std::string_view flaw = flaw_of(device);
        if (flaw.empty() && matches(info, selector))
            return device;
        if (flaw.empty())
            names += fmt::format(", '{}'", info.name);
        else if (matches(info, selector))
            flaws += fmt::format("{} '{}' {}", flaws.empty() ? ":" : ";", info.name, flaw);
    }
    throw Error(fmt::format("no OpenCL device matches '{}'{}. {}{}", selector, flaws,
                            names.empty() ? "" : fmt::format("Set 'device' to one of: auto{}. ", names),
                            selector == "cpu" || names.empty() ? kCpuCure : kGpuCure));
}

} // namespace ungrain

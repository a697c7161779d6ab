// The two extensions that import a dma-buf. Their functions are looked up at run time, so that the programs
// link and start with an OpenCL 1.2 loader.
//
// With Khronos's, a kernel's first use acquires a buffer, and Queue::finish() releases it before its owner
// has it back. With Arm's, only kernels may touch the buffer.

#include <dlfcn.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include <fmt/core.h>

#include "base/error.h"
#include "isp/opencl/cl.h"
#include "isp/opencl/dma_buf.h"

namespace ungrain {
namespace {

void check_import(cl_int status, std::string_view function)
{
    if (status != CL_SUCCESS)
        throw Error(fmt::format("OpenCL error {} from {}", status, function));
}

bool has_extension(const cl::Device& device, const std::string& name)
{
    std::istringstream words(device.getInfo<CL_DEVICE_EXTENSIONS>());
    const std::istream_iterator<std::string> end;
    return std::find({words}, end, name) != end;
}

/// Intel's driver takes dma-bufs without listing cl_khr_external_memory_dma_buf, so the handle types decide.
bool takes_dma_buf_handles(const cl::Device& device)
{
    // The loader would call past the end of an older driver's dispatch table.
    const std::string version = device.getInfo<CL_DEVICE_VERSION>();
    if (version.starts_with("OpenCL 1.") || version.starts_with("OpenCL 2.") ||
        !has_extension(device, "cl_khr_external_memory"))
        return false;
    std::vector<cl_uint> types;
    return device.getInfo(CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR, &types) == CL_SUCCESS &&
           std::ranges::count(types, CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR) > 0;
}

template <class Function>
void look_up(Function*& function, const cl::Device& device, const char* name)
{
    const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
    function = reinterpret_cast<Function*>(clGetExtensionFunctionAddressForPlatform(platform(), name));
}

std::shared_ptr<_cl_mem> import_khronos(const Device::Impl& device, int fd, size_t size, cl_mem_flags flags)
{
    UniqueFd copy = duplicate(fd);
    const cl_ulong properties[] = {CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, static_cast<cl_ulong>(copy.get()),
                                   0};
    cl_int status = CL_SUCCESS;
    cl_mem handle = device.imports.create(device.context(), properties, flags, size, nullptr, &status);
    check_import(status, "clCreateBufferWithProperties");
    static_cast<void>(copy.release()); // It is the driver's now.
    std::shared_ptr<_cl_mem> memory(handle, clReleaseMemObject);

    // A driver may only map the pages when they are acquired. A refusal now still leaves the other routes.
    Queue::Impl trial(device);
    check_import(trial.acquire(handle), "clEnqueueAcquireExternalMemObjectsKHR");
    check_import(trial.release_all(), "clEnqueueReleaseExternalMemObjectsKHR");
    check_import(trial.handle.finish(), "clFinish");
    return memory;
}

std::shared_ptr<_cl_mem> import_arm(const Device::Impl& device, int fd, size_t size, cl_mem_flags flags)
{
    // The extension neither takes ownership of the descriptor nor says that it may be closed, so a duplicate
    // stays open as long as the buffer exists.
    const auto copy = std::make_shared<UniqueFd>(duplicate(fd));
    int number = copy->get();
    // The CPU fills some cameras' buffers, so the driver must keep the CPU's caches consistent. Drivers that
    // do not know the property always do.
    cl_import_properties_arm properties[] = {CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_DMA_BUF_ARM,
                                             CL_IMPORT_DMA_BUF_DATA_CONSISTENCY_WITH_HOST_ARM, CL_TRUE, 0};
    cl_int status = CL_SUCCESS;
    cl_mem handle = device.imports.arm(device.context(), flags, properties, &number, size, &status);
    if (status == CL_INVALID_PROPERTY) {
        properties[2] = 0;
        handle = device.imports.arm(device.context(), flags, properties, &number, size, &status);
    }
    check_import(status, "clImportMemoryARM");
    return {handle, [copy](cl_mem memory) { clReleaseMemObject(memory); }};
}

} // namespace

Imports::Imports(const cl::Device& device)
{
    if (takes_dma_buf_handles(device)) {
        create = reinterpret_cast<decltype(create)>(::dlsym(RTLD_DEFAULT, "clCreateBufferWithProperties"));
        look_up(acquire, device, "clEnqueueAcquireExternalMemObjectsKHR");
        look_up(release, device, "clEnqueueReleaseExternalMemObjectsKHR");
    }
    if (has_extension(device, "cl_arm_import_memory_dma_buf"))
        look_up(arm, device, "clImportMemoryARM");
}

std::vector<Route> Imports::routes() const
{
    std::vector<Route> routes;
    if (create && acquire && release)
        routes.push_back(Route::Khronos);
    if (arm)
        routes.push_back(Route::Arm);
    return routes;
}

std::shared_ptr<_cl_mem> Device::Impl::import_dma_buf(int fd, size_t size, Route route, bool writable) const
{
    if (std::ranges::count(imports.routes(), route) == 0)
        throw Error(fmt::format("{} offers no {}", info.name, to_string(route)));
    const cl_mem_flags flags = writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
    return route == Route::Khronos ? import_khronos(*this, fd, size, flags)
                                   : import_arm(*this, fd, size, flags);
}

cl_int Queue::Impl::acquire(cl_mem memory)
{
    if (std::ranges::any_of(acquired, [&](const cl::Buffer& held) { return held() == memory; }))
        return CL_SUCCESS;
    const cl_int status = device->imports.acquire(handle(), 1, &memory, 0, nullptr, nullptr);
    if (status == CL_SUCCESS)
        acquired.emplace_back(memory, true);
    return status;
}

cl_int Queue::Impl::release_all()
{
    cl_int result = CL_SUCCESS;
    for (const cl::Buffer& held : acquired) {
        cl_mem memory = held();
        if (const cl_int status = device->imports.release(handle(), 1, &memory, 0, nullptr, nullptr))
            result = status;
    }
    acquired.clear();
    return result;
}

} // namespace ungrain

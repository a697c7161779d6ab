#pragma once

// The OpenCL headers, and what the files of this folder share. No other part of the product includes this.

// With this minimum, the bindings can list an older driver's devices without calling what it lacks.
#define CL_HPP_MINIMUM_OPENCL_VERSION 110
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <map>
#include <mutex>

#include "isp/opencl/device.h"

namespace ungrain {

/// Throws an Error that says what failed, unless `status` is CL_SUCCESS.
void check(cl_int status, std::string_view action, std::string_view object = {});

DeviceInfo describe(const cl::Device& device);
/// Tests whether the driver copies host-pointer memory instead of using it in place.
bool copies_host_pointers(const cl::Device& device);
/// The first that matches and can run the kernels, GPUs first. Throws an Error if there is none.
cl::Device select_device(std::string_view selector);

/// The functions that import dma-bufs. Each is null unless the device and the loader have it.
struct Imports {
    using HandOver = cl_int(cl_command_queue, cl_uint, const cl_mem*, cl_uint, const cl_event*, cl_event*);

    Imports() = default;
    explicit Imports(const cl::Device& device);
    std::vector<Route> routes() const;

    cl_mem (*create)(cl_context, const cl_ulong*, cl_mem_flags, size_t, void*, cl_int*) = nullptr;
    HandOver* acquire = nullptr;
    HandOver* release = nullptr;
    decltype(clImportMemoryARM)* arm = nullptr;
};

struct Queue::Impl {
    explicit Impl(const Device::Impl& owner);
    ~Impl();

    /// Enqueues the acquire of a Khronos import, unless this queue already holds it.
    cl_int acquire(cl_mem memory);
    /// Enqueues the release of all imports that this queue holds.
    cl_int release_all();

    /// Switches to a queue with profiling enabled, until the next Device::finish(). False if the driver has
    /// none.
    bool start_profiling();

    struct Launch {
        cl::Event event;
        Meter* meter; ///< Null unless it is timed.
    };

    const Device::Impl* device;
    /// The one in use. Profiling slows some drivers for all commands, so only timed work goes to `other`.
    cl::CommandQueue handle, other;
    bool profiling = false;
    bool cannot_profile = false;
    bool has_new_kernels = false; ///< Since the last Device::finish().
    Meter* meter = nullptr;
    bool timed = false;
    std::vector<Launch> launches; ///< Those whose completion status has not been checked yet.
    std::vector<cl::Buffer> acquired;
};

struct Device::Impl {
    std::shared_ptr<_cl_mem> import_dma_buf(int fd, size_t size, Route route, bool writable) const;

    cl::Device device;
    cl::Context context;
    Imports imports;
    DeviceInfo info;
    /// By file and build options, so that a rebuilt chain compiles only what is new.
    std::map<std::string, cl::Program> programs;
    std::mutex programs_mutex; ///< Never held while compiling.
};

} // namespace ungrain

// The way in for the ICD loader, and the device that the shim poses as.

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <sstream>
#include <vector>

#include "tests/shim/shim.h"

namespace shim {

cl_icd_dispatch pocl;

std::optional<std::string> option(const std::string& name)
{
    const char* text = std::getenv("UNGRAIN_SHIM");
    std::istringstream words(text ? text : "");
    for (std::string word; words >> word;)
        if (word == name || word.starts_with(name + "="))
            return word.erase(0, name.size() + 1);
    return std::nullopt;
}

void note(const std::string& event)
{
    if (const char* path = std::getenv("UNGRAIN_SHIM_LOG"))
        std::ofstream(path, std::ios::app) << event << '\n';
}

void note_queue(const std::string& event, cl_command_queue queue)
{
    if (!option("queues"))
        return;
    static std::mutex mutex;
    static std::vector<cl_command_queue> seen;
    const std::lock_guard lock(mutex);
    if (std::ranges::find(seen, queue) == seen.end())
        seen.push_back(queue);
    note(event + " " + std::to_string(std::ranges::find(seen, queue) - seen.begin()));
}

namespace {

constexpr cl_ulong kMobileLocalMemory = 32768;

/// Where the caller of a clGet*Info() wants its answer.
struct Answer {
    size_t room;
    void* value;
    size_t* size;

    cl_int bytes(const void* from, size_t count) const
    {
        if (value && room < count)
            return CL_INVALID_VALUE;
        if (value)
            std::memcpy(value, from, count);
        if (size)
            *size = count;
        return CL_SUCCESS;
    }
    cl_int text(const std::string& from) const { return bytes(from.c_str(), from.size() + 1); }
    template <class T>
    cl_int number(T from) const
    {
        return bytes(&from, sizeof from);
    }
};

bool is_triggered(const std::string& name)
{
    const auto file = option(name);
    return file && ::access(file->c_str(), F_OK) == 0;
}

bool is_mobile()
{
    static const bool gpu_has_come = is_triggered("late_gpu");
    return option("mobile") || gpu_has_come;
}

std::string extensions()
{
    std::string names = "cl_khr_byte_addressable_store";
    if (option("khronos"))
        names += " cl_khr_external_memory cl_khr_external_memory_dma_buf";
    if (option("intel"))
        names += " cl_khr_external_memory";
    if (option("opaque_fd"))
        names += " cl_khr_external_memory cl_khr_external_memory_opaque_fd";
    if (option("arm") || option("old_arm"))
        names += " cl_arm_import_memory cl_arm_import_memory_dma_buf";
    return names;
}

/// A GPU that can be asked about, and nothing else. To the loader, an object is a pointer to its table.
struct {
    cl_icd_dispatch* table = nullptr;
    cl_device_id twin = nullptr;

    cl_device_id id() { return reinterpret_cast<cl_device_id>(this); }
} decoy;

cl_int list_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
                    cl_uint* count)
{
    if (option("no_device"))
        return CL_DEVICE_NOT_FOUND;
    if (!option("decoy") || type != CL_DEVICE_TYPE_ALL)
        return pocl.clGetDeviceIDs(platform, type, room, devices, count);
    const cl_int status = pocl.clGetDeviceIDs(platform, type, 1, &decoy.twin, nullptr);
    const std::array both{decoy.id(), decoy.twin};
    std::copy_n(both.begin(), std::min<size_t>(room, both.size()), devices);
    if (count)
        *count = both.size();
    return status;
}

cl_int decoy_info(cl_device_info name, const Answer& answer)
{
    const auto flaw = option("decoy");
    switch (name) {
    case CL_DEVICE_NAME: return answer.text("decoy");
    case CL_DEVICE_TYPE: return answer.number<cl_device_type>(CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_VERSION: return answer.text(flaw == "old" ? "OpenCL 1.1 shim" : "OpenCL 1.2 shim");
    case CL_DEVICE_AVAILABLE: return answer.number<cl_bool>(flaw != "unavailable");
    case CL_DEVICE_COMPILER_AVAILABLE: return answer.number<cl_bool>(flaw != "no_compiler");
    default: return pocl.clGetDeviceInfo(decoy.twin, name, answer.room, answer.value, answer.size);
    }
}

cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void* value, size_t* size)
{
    const Answer answer{room, value, size};
    if (device == decoy.id())
        return decoy_info(name, answer);
    if (const auto row = option("row"); row && name == CL_DEVICE_MAX_WORK_ITEM_SIZES)
        return answer.number(std::array<size_t, 3>{std::stoul(*row), 1024, 1024});
    if (const auto bytes = option("local"); bytes && name == CL_DEVICE_LOCAL_MEM_SIZE)
        return answer.number<cl_ulong>(std::stoul(*bytes));
    if (name == CL_DEVICE_EXTENSIONS)
        return answer.text(extensions());
    if (name == CL_DEVICE_VERSION)
        return answer.text(option("opencl_1_2") ? "OpenCL 1.2 shim" : "OpenCL 3.0 shim");
    if (name == CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR && (option("khronos") || option("intel")))
        return answer.number<cl_uint>(CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR);
    if (name == CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR && option("opaque_fd"))
        return answer.number<cl_uint>(CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR);
    if (name == CL_DEVICE_HOST_UNIFIED_MEMORY && option("separate"))
        return answer.number<cl_bool>(CL_FALSE);
    if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE && option("group"))
        return answer.number<size_t>(1024);
    if (name == CL_DEVICE_VENDOR_ID && option("intel_gpu"))
        return answer.number<cl_uint>(0x8086);
    if (name == CL_DEVICE_TYPE && (is_mobile() || option("intel_gpu")))
        return answer.number<cl_device_type>(CL_DEVICE_TYPE_GPU);
    if (name == CL_DEVICE_LOCAL_MEM_TYPE && is_mobile())
        return answer.number<cl_device_local_mem_type>(CL_GLOBAL);
    if (name == CL_DEVICE_LOCAL_MEM_SIZE && is_mobile())
        return answer.number(kMobileLocalMemory);
    return pocl.clGetDeviceInfo(device, name, room, value, size);
}

cl_int group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t room,
                  void* value, size_t* size)
{
    if (const auto group = option("group"); group && name == CL_KERNEL_WORK_GROUP_SIZE)
        return Answer{room, value, size}.number<size_t>(std::stoul(*group));
    if (const auto bytes = option("kernel_local"); bytes && name == CL_KERNEL_LOCAL_MEM_SIZE)
        return Answer{room, value, size}.number<cl_ulong>(std::stoul(*bytes));
    return pocl.clGetKernelWorkGroupInfo(kernel, device, name, room, value, size);
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
              const size_t* global, const size_t* local, cl_uint waits, const cl_event* events,
              cl_event* event)
{
    check_launch(kernel);
    note_queue("launch on", queue);
    size_t items = 1;
    for (cl_uint i = 0; local && i < dimensions; ++i)
        items *= local[i];
    for (const auto& [word, refusal] : {std::pair{"group", CL_INVALID_WORK_GROUP_SIZE},
                                        {"row", CL_INVALID_WORK_ITEM_SIZE},
                                        {"true_group", CL_INVALID_WORK_GROUP_SIZE},
                                        {"registers", CL_OUT_OF_RESOURCES}}) {
        if (const auto limit = option(word)) {
            note("group " + std::to_string(items));
            if (items > std::stoul(*limit))
                return refusal;
        }
    }
    if (const auto busy = option("busy")) {
        note("group " + std::to_string(items));
        if (const auto left = std::filesystem::file_size(*busy); left > 0 && items > 16) {
            std::filesystem::resize_file(*busy, left - 1);
            return CL_OUT_OF_RESOURCES;
        }
    }
    if (option("timing")) {
        cl_command_queue_properties properties = 0;
        pocl.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
        note(properties & CL_QUEUE_PROFILING_ENABLE ? "timed" : "untimed");
    }
    cl_ulong scratch = 0;
    pocl.clGetKernelWorkGroupInfo(kernel, nullptr, CL_KERNEL_LOCAL_MEM_SIZE, sizeof scratch, &scratch,
                                  nullptr);
    if (is_mobile() && scratch > kMobileLocalMemory)
        return CL_OUT_OF_RESOURCES;
    return pocl.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits, events,
                                       event);
}

cl_int barrier(cl_command_queue queue, cl_uint waits, const cl_event* events, cl_event* event)
{
    note_queue("barrier on", queue);
    for (cl_uint i = 0; i < waits; ++i) {
        cl_command_queue other = nullptr;
        pocl.clGetEventInfo(events[i], CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &other, nullptr);
        note_queue("waits for", other);
    }
    return pocl.clEnqueueBarrierWithWaitList(queue, waits, events, event);
}

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                              cl_int* status)
{
    if (!option("no_profiling") || (properties & CL_QUEUE_PROFILING_ENABLE) == 0)
        return pocl.clCreateCommandQueue(context, device, properties, status);
    *status = CL_INVALID_QUEUE_PROPERTIES;
    return nullptr;
}

cl_program create_program(cl_context context, cl_uint count, const char** texts, const size_t* lengths,
                          cl_int* status)
{
    const char* broken = "#error the shim refuses\n";
    return option("refuse_build") ? pocl.clCreateProgramWithSource(context, 1, &broken, nullptr, status)
                                  : pocl.clCreateProgramWithSource(context, count, texts, lengths, status);
}

cl_int event_info(cl_event event, cl_event_info name, size_t room, void* value, size_t* size)
{
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && option("aborted"))
        return Answer{room, value, size}.number<cl_int>(CL_OUT_OF_RESOURCES);
    return pocl.clGetEventInfo(event, name, room, value, size);
}

template <class... Args>
cl_int build(Args... args)
{
    if (is_triggered("slow_build"))
        note("building");
    while (is_triggered("slow_build"))
        ::usleep(10'000);
    return pocl.clBuildProgram(args...);
}

cl_int finish(cl_command_queue queue)
{
    const cl_int status = pocl.clFinish(queue);
    while (is_triggered("hang"))
        ::usleep(10'000);
    note("finish");
    return is_triggered("fail") ? CL_OUT_OF_RESOURCES : status;
}

void* platform_function(cl_platform_id platform, const char* name)
{
    void* function = import_function(name);
    return function ? function : pocl.clGetExtensionFunctionAddressForPlatform(platform, name);
}

/// Every object of PoCL's points at one dispatch table, so changing that spares wrapping them.
cl_platform_id take_over_pocl()
{
    void* library = ::dlopen("libpocl.so.2", RTLD_NOW);
    if (!library)
        return nullptr;
    const auto find =
        reinterpret_cast<void* (*)(const char*)>(::dlsym(library, "clGetExtensionFunctionAddress"));
    cl_platform_id platform = nullptr;
    reinterpret_cast<decltype(&clGetPlatformIDs)>(find("clIcdGetPlatformIDsKHR"))(1, &platform, nullptr);
    cl_icd_dispatch* table = *reinterpret_cast<cl_icd_dispatch**>(platform);
    const size_t lead = reinterpret_cast<uintptr_t>(table) % ::getpagesize();
    if (::mprotect(reinterpret_cast<char*>(table) - lead, lead + sizeof *table, PROT_READ | PROT_WRITE) != 0)
        return nullptr;

    pocl = *table;
    decoy.table = table;
    table->clGetDeviceIDs = list_devices;
    table->clRetainDevice = table->clReleaseDevice = [](cl_device_id) { return CL_SUCCESS; };
    table->clGetDeviceInfo = device_info;
    table->clCreateCommandQueue = create_queue;
    table->clCreateProgramWithSource = create_program;
    table->clBuildProgram = build;
    table->clGetEventInfo = event_info;
    table->clGetKernelWorkGroupInfo = group_info;
    table->clEnqueueNDRangeKernel = launch;
    table->clEnqueueBarrierWithWaitList = barrier;
    table->clFinish = finish;
    table->clGetExtensionFunctionAddressForPlatform = platform_function;
    install_imports(*table);
    return platform;
}

cl_int list_platforms(cl_uint room, cl_platform_id* platforms, cl_uint* count)
{
    static cl_platform_id platform = take_over_pocl();
    if (count)
        *count = platform ? 1 : 0;
    if (platforms && room > 0)
        *platforms = platform;
    return platform ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int platform_info(cl_platform_id platform, cl_platform_info name, size_t room, void* value, size_t* size)
{
    return pocl.clGetPlatformInfo(platform, name, room, value, size);
}

} // namespace
} // namespace shim

void* clGetExtensionFunctionAddress(const char* func_name)
{
    if (std::strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0)
        return reinterpret_cast<void*>(shim::list_platforms);
    if (std::strcmp(func_name, "clGetPlatformInfo") == 0)
        return reinterpret_cast<void*>(shim::platform_info);
    return nullptr;
}

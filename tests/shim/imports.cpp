// The two import extensions and their rules, over any descriptor that can be mapped.

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>
#include <span>

#include "tests/shim/shim.h"

namespace shim {
namespace {

constexpr cl_mem_flags kHostFlags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

struct Import {
    std::span<char> mapping;
    bool writable = false;
    int owned_fd = -1; ///< Only a Khronos import has one.
    ino_t inode = 0;
    bool acquired = false;
    int references = 1;

    bool is_khronos() const { return owned_fd >= 0; }
};

struct State {
    std::mutex mutex;
    std::map<cl_mem, Import> imports;
    std::map<cl_kernel, std::map<cl_uint, cl_mem>> arguments;
};

State& state = *new State; // Buffers may be released after static objects have gone.

void require(bool kept, const char* breach)
{
    if (!kept) {
        std::fprintf(stderr, "shim: breach: %s\n", breach);
        std::abort();
    }
}

cl_mem refuse(cl_int* status, cl_int why)
{
    if (status)
        *status = why;
    return nullptr;
}

Import* find(cl_mem memory)
{
    const auto found = state.imports.find(memory);
    return found == state.imports.end() ? nullptr : &found->second;
}

void unmap(cl_mem, void* data)
{
    const auto* mapping = static_cast<std::span<char>*>(data);
    ::munmap(mapping->data(), mapping->size());
    delete mapping;
}

/// A Khronos import has memory of its own, as if behind a cache: only acquiring and releasing move pixels.
cl_mem add_import(bool khronos, cl_context context, cl_mem_flags flags, int fd, size_t size, cl_int* status)
{
    struct stat file {};
    require(::fstat(fd, &file) == 0, "an import of a descriptor that is not open");
    require(size > 0 && size <= static_cast<size_t>(file.st_size),
            "an import's size does not fit its dma-buf");
    if (option(khronos ? "refuse_khronos" : "refuse_arm"))
        return refuse(status, CL_INVALID_OPERATION);

    const bool writable = (flags & CL_MEM_READ_ONLY) == 0;
    void* address = ::mmap(nullptr, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, fd, 0);
    require(address != MAP_FAILED, "an import's flags ask for more than its descriptor allows");
    const std::span mapping(static_cast<char*>(address), size);
    cl_mem memory = pocl.clCreateBuffer(context, khronos ? flags : flags | CL_MEM_USE_HOST_PTR, size,
                                        khronos ? nullptr : address, status);
    pocl.clSetMemObjectDestructorCallback(memory, unmap, new std::span(mapping));
    note(khronos ? "import khronos" : "import arm");
    const std::lock_guard lock(state.mutex);
    state.imports[memory] = {mapping, writable, khronos ? fd : -1, file.st_ino};
    return memory;
}

cl_mem import_khronos(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                      size_t size, void* host, cl_int* status)
{
    require((option("khronos") || option("intel")) && !option("opencl_1_2"),
            "an import that is not on offer");
    require(properties && properties[0] == CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR && properties[2] == 0,
            "an import's properties are wrong");
    require((flags & kHostFlags) == 0 && !host, "an import with a host pointer or its flags");
    return add_import(true, context, flags, static_cast<int>(properties[1]), size, status);
}

cl_mem import_arm(cl_context context, cl_mem_flags flags, const cl_import_properties_arm* properties,
                  void* fd, size_t size, cl_int* status)
{
    require((flags & kHostFlags & ~CL_MEM_USE_HOST_PTR) == 0, "an import with a host pointer or its flags");
    require(reinterpret_cast<uintptr_t>(fd) > 0xFFFF, "a descriptor in place of a pointer to it");
    std::map<cl_import_properties_arm, cl_import_properties_arm> given;
    for (; properties && *properties; properties += 2)
        given[properties[0]] = properties[1];
    require(given[CL_IMPORT_TYPE_ARM] == CL_IMPORT_TYPE_DMA_BUF_ARM, "an import's properties are wrong");
    if (option("old_arm") && given.size() > 1)
        return refuse(status, CL_INVALID_PROPERTY);
    // The tests fill buffers with the CPU, and make no cache calls for it.
    require(option("old_arm") || given[CL_IMPORT_DMA_BUF_DATA_CONSISTENCY_WITH_HOST_ARM] == CL_TRUE,
            "nobody looks after the host's caches");
    return add_import(false, context, flags, *static_cast<int*>(fd), size, status);
}

template <bool Acquire>
cl_int hand_over(cl_command_queue queue, cl_uint count, const cl_mem* objects, cl_uint waits,
                 const cl_event* events, cl_event* event)
{
    if (Acquire && option("refuse_acquire"))
        return CL_OUT_OF_RESOURCES;
    const std::lock_guard lock(state.mutex);
    for (cl_mem memory : std::span(objects, count)) {
        Import* import = find(memory);
        require(import && import->is_khronos(), "a hand-over of what is no Khronos import");
        require(import->acquired != Acquire, Acquire ? "a second acquire" : "a release without an acquire");
        import->acquired = Acquire;
        note(Acquire ? "acquire" : "release");
        const std::span<char> host = import->mapping;
        if (Acquire)
            pocl.clEnqueueWriteBuffer(queue, memory, CL_FALSE, 0, host.size(), host.data(), waits, events,
                                      nullptr);
        else if (import->writable)
            pocl.clEnqueueReadBuffer(queue, memory, CL_FALSE, 0, host.size(), host.data(), waits, events,
                                     nullptr);
    }
    return pocl.clEnqueueMarkerWithWaitList(queue, waits, events, event);
}

cl_int retain(cl_mem memory)
{
    const std::lock_guard lock(state.mutex);
    if (Import* import = find(memory))
        ++import->references;
    return pocl.clRetainMemObject(memory);
}

cl_int release(cl_mem memory)
{
    const std::lock_guard lock(state.mutex);
    if (Import* import = find(memory); import && --import->references == 0) {
        require(!import->acquired, "an acquire without a release");
        if (import->is_khronos()) {
            struct stat file {};
            require(::fstat(import->owned_fd, &file) == 0 && file.st_ino == import->inode,
                    "the application has closed a descriptor that was the driver's");
            ::close(import->owned_fd);
        }
        state.imports.erase(memory);
    }
    return pocl.clReleaseMemObject(memory);
}

cl_mem create(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status)
{
    if (host && option("refuse_host_pointer"))
        return refuse(status, CL_INVALID_HOST_PTR);
    if (host && option("shadow"))
        flags = (flags & ~CL_MEM_USE_HOST_PTR) | CL_MEM_COPY_HOST_PTR;
    return pocl.clCreateBuffer(context, flags, size, host, status);
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* status)
{
    cl_kernel kernel = pocl.clCreateKernel(program, name, status);
    const std::lock_guard lock(state.mutex);
    state.arguments.erase(kernel); // The address may have been another kernel's.
    return kernel;
}

cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value)
{
    cl_mem memory = nullptr;
    if (value && size == sizeof(cl_mem))
        std::copy_n(static_cast<const char*>(value), size, reinterpret_cast<char*>(&memory));
    const std::lock_guard lock(state.mutex);
    state.arguments[kernel][index] = memory;
    return pocl.clSetKernelArg(kernel, index, size, value);
}

void check_transfer(cl_mem memory)
{
    const std::lock_guard lock(state.mutex);
    if (const Import* import = find(memory)) {
        require(import->is_khronos(), "a transfer on an Arm import");
        require(import->acquired, "a use without an acquire");
    }
}

cl_int write(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset, size_t size,
             const void* from, cl_uint waits, const cl_event* events, cl_event* event)
{
    check_transfer(memory);
    note_queue("upload on", queue);
    note("write " + std::to_string(offset) + " " + std::to_string(size));
    return pocl.clEnqueueWriteBuffer(queue, memory, blocking, offset, size, from, waits, events, event);
}

bool is_shared_mapping(const void* address)
{
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        size_t dash = 0;
        const auto at = reinterpret_cast<uintptr_t>(address);
        if (std::stoull(line, &dash, 16) <= at && at < std::stoull(line.substr(dash + 1), nullptr, 16))
            return line.find(" rw-s ") != std::string::npos;
    }
    return false;
}

template <class... Args>
cl_int read(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset, size_t size, void* to,
            Args... args)
{
    check_transfer(memory);
    note_queue("download on", queue);
    if (option("intel_gpu") && is_shared_mapping(to))
        return CL_OUT_OF_RESOURCES;
    return pocl.clEnqueueReadBuffer(queue, memory, blocking, offset, size, to, args...);
}

/// Stands in for a function of PoCL's whose second parameter is a buffer.
template <auto Function, class Result, class... Args>
Result transfer(cl_command_queue queue, cl_mem memory, Args... args)
{
    check_transfer(memory);
    return (pocl.*Function)(queue, memory, args...);
}

template <class... Args>
cl_int copy(cl_command_queue queue, cl_mem from, cl_mem to, Args... args)
{
    check_transfer(from);
    check_transfer(to);
    return pocl.clEnqueueCopyBuffer(queue, from, to, args...);
}

} // namespace

void check_launch(cl_kernel kernel)
{
    const std::lock_guard lock(state.mutex);
    for (const auto& [index, memory] : state.arguments[kernel])
        if (const Import* import = find(memory))
            require(import->acquired || !import->is_khronos(), "a use without an acquire");
}

void* import_function(const std::string& name)
{
    const bool khronos = option("khronos") || option("intel") || option("opaque_fd");
    if (khronos && name == "clEnqueueAcquireExternalMemObjectsKHR")
        return reinterpret_cast<void*>(hand_over<true>);
    if (khronos && name == "clEnqueueReleaseExternalMemObjectsKHR")
        return reinterpret_cast<void*>(hand_over<false>);
    if ((option("arm") || option("old_arm")) && name == "clImportMemoryARM")
        return reinterpret_cast<void*>(import_arm);
    return nullptr;
}

void install_imports(cl_icd_dispatch& table)
{
    table.clCreateBufferWithProperties = import_khronos;
    table.clCreateBuffer = create;
    table.clRetainMemObject = retain;
    table.clReleaseMemObject = release;
    table.clCreateKernel = create_kernel;
    table.clSetKernelArg = set_argument;
    table.clEnqueueWriteBuffer = write;
    table.clEnqueueReadBuffer = read;
    table.clEnqueueFillBuffer = transfer<&cl_icd_dispatch::clEnqueueFillBuffer>;
    table.clEnqueueMapBuffer = transfer<&cl_icd_dispatch::clEnqueueMapBuffer>;
    table.clEnqueueCopyBuffer = copy;
}

} // namespace shim

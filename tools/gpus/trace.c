// Preloaded into ungrain, this makes its OpenCL device look like a GPU and records what it is asked to do.
//
// It reads the GPU's properties from $TRACE_DIR/device, which compile.c prints. Beside that it writes each
// program's N.cl and N.options, and a line in `launches` for each launch:
//
//   PROGRAM KERNEL GROUPS_X GROUPS_Y GROUP_X GROUP_Y ARGUMENT...
//
// An argument is vHEX for a value, lBYTES for local memory or bID:BYTES for a buffer. Nothing is compiled or
// run unless $TRACE_FROM is set. From the launch of that number on, buffers are then saved as
// LAUNCH-ID.before and LAUNCH-ID.after.

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(function)*)dlsym(RTLD_NEXT, #function))

enum { kMaxObjects = 4096, kMaxArguments = 64, kMaxValue = 1024 };

typedef struct {
    size_t size;
    int is_local;
    unsigned char value[kMaxValue];
} Argument;

struct _cl_kernel {
    cl_kernel real;
    int program;
    char name[128];
    cl_uint count;
    Argument arguments[kMaxArguments];
};

typedef struct {
    int count;
    const void* handles[kMaxObjects];
} List;

static List programs, buffers;

static int add(List* list, const void* handle)
{
    if (list->count == kMaxObjects)
        errx(1, "too many programs or buffers to trace");
    list->handles[list->count] = handle;
    return list->count++;
}

// The latest, since a driver may use a handle again.
static int find(const List* list, const void* handle)
{
    int i = list->count - 1;
    while (i >= 0 && list->handles[i] != handle)
        --i;
    return i;
}

static FILE* open_file(const char* name, const char* mode)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("TRACE_DIR"), name);
    FILE* file = fopen(path, mode);
    if (!file)
        err(1, "%s", path);
    return file;
}

static void save(const char* name, const void* data, size_t size)
{
    FILE* file = open_file(name, "w");
    if (fwrite(data, 1, size, file) != size || fclose(file) != 0)
        err(1, "%s", name);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* value, size_t* size)
{
    FILE* file = open_file("device", "r");
    char hex[256];
    cl_device_info listed = 0;
    while (listed != what && fscanf(file, "%x %255s", &listed, hex) == 2) {
    }
    fclose(file);
    if (listed != what)
        return REAL(clGetDeviceInfo)(device, what, room, value, size);
    for (size_t i = 0; value && i < room && i < strlen(hex) / 2; ++i)
        sscanf(hex + 2 * i, "%2hhx", (unsigned char*)value + i);
    if (size)
        *size = strlen(hex) / 2;
    return CL_SUCCESS;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status)
{
    cl_mem buffer = REAL(clCreateBuffer)(context, flags, size, host, status);
    if (buffer)
        add(&buffers, buffer);
    return buffer;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* data)
{
    const int number = add(&programs, program);
    char name[32];
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
    char* source = malloc(size);
    clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, NULL);
    snprintf(name, sizeof name, "%d.cl", number);
    save(name, source, strlen(source));
    free(source);
    snprintf(name, sizeof name, "%d.options", number);
    save(name, options, strlen(options));
    return getenv("TRACE_FROM") ? REAL(clBuildProgram)(program, count, devices, options, notify, data)
                                : CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status)
{
    cl_kernel kernel = calloc(1, sizeof *kernel);
    kernel->program = find(&programs, program);
    snprintf(kernel->name, sizeof kernel->name, "%s", name);
    *status = CL_SUCCESS;
    if (getenv("TRACE_FROM"))
        kernel->real = REAL(clCreateKernel)(program, name, status);
    return kernel;
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    const cl_int status = kernel->real ? REAL(clReleaseKernel)(kernel->real) : CL_SUCCESS;
    free(kernel);
    return status;
}

// A kernel's own limits are known only once the GPU's compiler has seen it, so it has none here.
cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what,
                                size_t room, void* value, size_t* size)
{
    if (what == CL_KERNEL_WORK_GROUP_SIZE)
        return clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, room, value, size);
    if (what != CL_KERNEL_LOCAL_MEM_SIZE)
        errx(1, "the trace cannot answer the query %#x about %s", what, kernel->name);
    memset(value, 0, room);
    return CL_SUCCESS;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value)
{
    if (index >= kMaxArguments || (value && size > kMaxValue))
        errx(1, "the arguments of %s are too large to trace", kernel->name);
    Argument* argument = &kernel->arguments[index];
    argument->size = size;
    argument->is_local = !value;
    if (value)
        memcpy(argument->value, value, size);
    if (index >= kernel->count)
        kernel->count = index + 1;
    return kernel->real ? REAL(clSetKernelArg)(kernel->real, index, size, value) : CL_SUCCESS;
}

static cl_mem buffer_of(const Argument* argument, size_t* size)
{
    cl_mem buffer = NULL;
    memcpy(&buffer, argument->value, sizeof buffer);
    if (argument->is_local || argument->size != sizeof buffer || find(&buffers, buffer) < 0)
        return NULL;
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof *size, size, NULL);
    return buffer;
}

static void save_buffers(cl_command_queue queue, cl_kernel kernel, int launch, const char* when)
{
    for (cl_uint i = 0; i < kernel->count; ++i) {
        size_t size = 0;
        cl_mem buffer = buffer_of(&kernel->arguments[i], &size);
        if (!buffer)
            continue;
        char name[64];
        void* data = malloc(size);
        if (clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, data, 0, NULL, NULL) != CL_SUCCESS)
            errx(1, "could not read argument %u of %s", i, kernel->name);
        snprintf(name, sizeof name, "%d-%d.%s", launch, find(&buffers, buffer), when);
        save(name, data, size);
        free(data);
    }
}

static void log_launch(cl_kernel kernel, const size_t* global, const size_t* local)
{
    FILE* log = open_file("launches", "a");
    fprintf(log, "%d %s %zu %zu %zu %zu", kernel->program, kernel->name, global[0] / local[0],
            global[1] / local[1], local[0], local[1]);
    for (cl_uint i = 0; i < kernel->count; ++i) {
        const Argument* argument = &kernel->arguments[i];
        size_t size = 0;
        cl_mem buffer = buffer_of(argument, &size);
        if (buffer) {
            fprintf(log, " b%d:%zu", find(&buffers, buffer), size);
        } else if (argument->is_local) {
            fprintf(log, " l%zu", argument->size);
        } else {
            fputs(" v", log);
            for (size_t at = 0; at < argument->size; ++at)
                fprintf(log, "%02x", argument->value[at]);
        }
    }
    fputc('\n', log);
    fclose(log);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local, cl_uint count,
                              const cl_event* waits, cl_event* event)
{
    static int launches;
    const int launch = launches++;
    if (dimensions != 2 || offset || !local)
        errx(1, "the trace needs two dimensions, a group's size and no offset, unlike %s", kernel->name);
    log_launch(kernel, global, local);
    if (!kernel->real)
        return clEnqueueMarkerWithWaitList(queue, count, waits, event);

    const int saves = launch >= atoi(getenv("TRACE_FROM"));
    if (saves)
        save_buffers(queue, kernel, launch, "before");
    const cl_int status =
        REAL(clEnqueueNDRangeKernel)(queue, kernel->real, 2, NULL, global, local, count, waits, event);
    if (saves)
        save_buffers(queue, kernel, launch, "after");
    return status;
}

// Compiles one program with Mesa, on its no-op DRM drivers, and enqueues its kernels. Nothing executes.
//
//   compile                            prints the device's properties, for trace.c
//   compile SOURCE OPTIONS LAUNCH...   each LAUNCH is a line of trace.c's, without its first word
//
// The compilers print to stderr. Between their listings go the lines "@create KERNEL" and
// "@enqueued KERNEL LARGEST_GROUP LOCAL_BYTES PRIVATE_BYTES".

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "drm.h"

static cl_device_id device;
static cl_context context;

static void check(cl_int status, const char* action)
{
    if (status != CL_SUCCESS)
        errx(1, "OpenCL error %d from %s", status, action);
}

// Those by which a host may choose a schedule. Names and extensions stay PoCL's, which runs the kernels.
static void describe(void)
{
    static const cl_device_info ranges[][2] = {
        {CL_DEVICE_TYPE, CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE},
        {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE},
        {CL_DEVICE_LOCAL_MEM_TYPE, CL_DEVICE_LOCAL_MEM_SIZE},
        {CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF},
    };
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; ++i)
        for (cl_device_info what = ranges[i][0]; what <= ranges[i][1]; ++what) {
            unsigned char value[64];
            size_t size = 0;
            check(clGetDeviceInfo(device, what, sizeof value, value, &size), "asking about the device");
            printf("%x ", what);
            for (size_t at = 0; at < size; ++at)
                printf("%02x", value[at]);
            putchar('\n');
        }
}

static cl_program build(const char* path, const char* options)
{
    char* source = NULL;
    size_t size = 0;
    FILE* file = fopen(path, "r");
    if (!file || getdelim(&source, &size, '\0', file) < 0)
        err(1, "%s", path);
    cl_program program = clCreateProgramWithSource(context, 1, (const char**)&source, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL) != CL_SUCCESS) {
        static char log[1 << 20];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        errx(1, "the compiler said:\n%s", log);
    }
    return program;
}

static void set_argument(cl_kernel kernel, cl_uint index, char* word)
{
    cl_int status = CL_SUCCESS;
    if (*word == 'b') {
        cl_mem buffer = clCreateBuffer(context, 0, atol(strchr(word, ':') + 1), NULL, NULL);
        status = clSetKernelArg(kernel, index, sizeof buffer, &buffer);
    } else if (*word == 'l') {
        status = clSetKernelArg(kernel, index, atol(word + 1), NULL);
    } else {
        const size_t size = strlen(word) / 2;
        for (size_t i = 0; i < size; ++i)
            sscanf(word + 1 + 2 * i, "%2hhx", (unsigned char*)word + i);
        status = clSetKernelArg(kernel, index, size, word);
    }
    check(status, "setting an argument");
}

static void enqueue(cl_command_queue queue, cl_program program, char* launch)
{
    const char* name = strsep(&launch, " ");
    size_t numbers[4], largest = 0;
    for (int i = 0; i < 4; ++i)
        numbers[i] = atol(strsep(&launch, " "));
    fprintf(stderr, "@create %s\n", name);
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status, name);
    for (cl_uint index = 0; launch; ++index)
        set_argument(kernel, index, strsep(&launch, " "));

    cl_ulong local = 0, private = 0;
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest, &largest, NULL);
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local, &local, NULL);
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof private, &private, NULL);
    // As ungrain does, take a smaller group if the kernel allows no more.
    const size_t most = largest / numbers[3];
    const size_t group[] = {numbers[2] < most ? numbers[2] : most, numbers[3]};
    const size_t global[] = {numbers[0] * group[0], numbers[1] * group[1]};
    cl_event event = NULL;
    check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, group, 0, NULL, &event), name);
    check(clWaitForEvents(1, &event), name);
    fprintf(stderr, "@enqueued %s %zu %lu %lu\n", name, largest, local, private);
    fflush(stderr); // The next kernel may run out of time.
}

int main(int count, char** words)
{
    // Unbuffered, a listing takes a system call for each word.
    static char buffer[1 << 16];
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    cl_platform_id platform = NULL;
    check(clGetPlatformIDs(1, &platform, NULL), "loading Mesa");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "looking for the GPU");
    if (count < 3) {
        describe();
    } else {
        context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
        cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
        cl_program program = build(words[1], words[2]);
        if (strcmp(getenv("RUSTICL_ENABLE"), "panfrost") == 0)
            print_mappings();
        for (int i = 3; i < count; ++i)
            enqueue(queue, program, words[i]);
    }
    fflush(NULL);
    _Exit(0); // Mesa's threads are still running.
}

// Stands between Mesa and its no-op DRM drivers, and supplies what they lack: the fences that rusticl waits
// for, V3D's compute jobs and the identity of the Pi 5's GPU. It also finds libclc in $MESA_TREE.

#define _GNU_SOURCE
#include "drm.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#define REAL(function) ((__typeof__(function)*)dlsym(RTLD_NEXT, #function))

// From the kernel's drm.h, msm_drm.h and v3d_drm.h. Each driver numbers its own requests from 0x40.
enum {
    kSyncobjHandleToFd = 0xc1,
    kMsmGemSubmit = 0x46,
    kMsmSubmitqueueQuery = 0x4c,
    kMsmFenceFdOut = 1 << 29,
    kV3dGetParam = 0x44,
    kV3dSubmitCsd = 0x47,
    kV3dCoreIdent0 = 4,
    kV3dCoreIdent1 = 5,
};

int ioctl(int fd, unsigned long request, void* argument)
{
    const int number = (request >> 8 & 255) == 'd' ? request & 255 : 0;
    const int is_v3d = strcmp(getenv("RUSTICL_ENABLE"), "v3d") == 0;
    const int is_msm = strcmp(getenv("RUSTICL_ENABLE"), "freedreno") == 0;
    uint32_t* words = argument;
    if (is_v3d && number == kV3dSubmitCsd)
        return 0;
    const int status = REAL(ioctl)(fd, request, argument);
    if (number == kSyncobjHandleToFd)
        words[2] = eventfd(1, 0);
    if (is_msm && number == kMsmGemSubmit && words[0] & kMsmFenceFdOut)
        words[8] = eventfd(1, 0);
    if (is_msm && number == kMsmSubmitqueueQuery) // The count of faults.
        **(uint32_t**)argument = 0;
    if (is_v3d && number == kV3dGetParam && words[0] == kV3dCoreIdent0) // Version 7, and then revision 1.
        words[2] = 0x07443356;
    if (is_v3d && number == kV3dGetParam && words[0] == kV3dCoreIdent1)
        words[2] = 0x81001431;
    return status;
}

int open64(const char* path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const int mode = va_arg(rest, int);
    va_end(rest);
    char moved[4096];
    if (strstr(path, "/usr/lib/clc/") == path) {
        snprintf(moved, sizeof moved, "%s%s", getenv("MESA_TREE"), path);
        path = moved;
    }
    return REAL(open64)(path, flags, mode);
}

enum { kMaxMappings = 1024 };

static struct {
    const unsigned char* bytes;
    size_t size;
} mappings[kMaxMappings];
static int mapping_count;

void* mmap64(void* address, size_t size, int protection, int flags, int fd, off64_t offset)
{
    void* bytes = REAL(mmap64)(address, size, protection, flags, fd, offset);
    if (bytes != MAP_FAILED && flags & MAP_SHARED && mapping_count < kMaxMappings) {
        fprintf(stderr, "@mapped %d\n", mapping_count);
        mappings[mapping_count].bytes = bytes;
        mappings[mapping_count++].size = size;
    }
    return bytes;
}

int munmap(void* address, size_t size)
{
    for (int i = 0; i < mapping_count; ++i)
        if (mappings[i].bytes == address)
            mappings[i].size = 0;
    return REAL(munmap)(address, size);
}

void print_mappings(void)
{
    for (int i = 0; i < mapping_count; ++i) {
        size_t size = mappings[i].size;
        while (size > 0 && mappings[i].bytes[size - 1] == 0)
            --size;
        fprintf(stderr, "@memory %d ", i);
        for (size_t at = 0; at < size; ++at)
            fprintf(stderr, "%02x", mappings[i].bytes[at]);
        fputc('\n', stderr);
    }
}

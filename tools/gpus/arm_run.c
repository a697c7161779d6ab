// Runs one launch of a kernel of the cpu schedule, which arm.py has compiled for 64-bit Arm.
//
// usage: arm_run GROUPS_X GROUPS_Y ARGUMENT...
//
// An argument is vHEX for a value, or the path of a buffer's file, which the kernel changes in place.

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { kMaxArguments = 64, kSlot = 256 };

// NOLINTBEGIN(readability-identifier-naming): PoCL's library reads these by name
size_t _group_id_x, _group_id_y, _group_id_z, _local_id_x, _local_id_y, _local_id_z;
size_t _local_size_x = 1, _local_size_y = 1, _local_size_z = 1;
// NOLINTEND(readability-identifier-naming)

// Calls the kernel with each argument from a slot of its own.
void call_kernel(unsigned char* slots);

static void* map_file(const char* path)
{
    const int file = open(path, O_RDWR);
    void* memory = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED)
        err(1, "%s", path);
    return memory;
}

int main(int count, char** words)
{
    static _Alignas(kSlot) unsigned char slots[kMaxArguments][kSlot];
    for (int i = 3; i < count; ++i) {
        if (words[i][0] == 'v') {
            for (size_t n = 0; n < strlen(words[i]) / 2; ++n)
                sscanf(words[i] + 1 + 2 * n, "%2hhx", &slots[i - 3][n]);
        } else {
            const void* memory = map_file(words[i]);
            memcpy(slots[i - 3], &memory, sizeof memory);
        }
    }
    const size_t across = atol(words[1]), down = atol(words[2]);
    for (_group_id_y = 0; _group_id_y < down; ++_group_id_y)
        for (_group_id_x = 0; _group_id_x < across; ++_group_id_x)
            call_kernel(slots[0]);
    _exit(0); // What follows the first call is counted.
}

// Stands in front of the OpenCL loader, and passes its device off as a GPU with 64 MiB and no double precision.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

enum { TYPE = 0x1000, LARGEST_BUFFER = 0x1010, MEMORY = 0x101F, DOUBLE_SUPPORT = 0x1032, GPU = 4 };

int clGetDeviceInfo(void *device, uint32_t name, size_t room, void *value, size_t *size) {
    __typeof__(clGetDeviceInfo) *real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
    int status = real(device, name, room, value, size);
    if (status == 0 && value) {
        if (name == TYPE) *(uint64_t *)value = GPU;
        if (name == MEMORY || name == LARGEST_BUFFER) *(uint64_t *)value = 64 << 20;
        if (name == DOUBLE_SUPPORT) *(uint64_t *)value = 0;
    }
    return status;
}

// A kernel that uses doubles all the same does not compile.
void *clCreateProgramWithSource(void *context, uint32_t count, const char **texts, const size_t *lengths, int *status) {
    __typeof__(clCreateProgramWithSource) *real = dlsym(RTLD_NEXT, "clCreateProgramWithSource");
    const char *both[] = {"#undef cl_khr_fp64\n#pragma clang poison double double2 double4\n", texts[0]};
    return count == 1 ? real(context, 2, both, (size_t[]){0, lengths ? lengths[0] : 0}, status) : NULL;
}

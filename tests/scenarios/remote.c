/* Preloaded, it makes every folder look like NFS, and aborts if a trace is mapped. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

int statfs(const char *path, struct statfs *system)
{
    int result = (int)syscall(SYS_statfs, path, system);
    system->f_type = 0x6969;
    return result;
}

void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    char link[32];
    char path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (descriptor >= 0 && readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".trace"))
        abort();
    return (void *)syscall(SYS_mmap, address, size, protection, flags, descriptor, offset);
}

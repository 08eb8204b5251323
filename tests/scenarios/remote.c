/* Preloaded, it makes every folder look like NFS, and aborts if a file is mapped to be written. */
#include <stdlib.h>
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
    if (flags & MAP_SHARED && !(flags & MAP_ANONYMOUS) && protection & PROT_WRITE)
        abort();
    return (void *)syscall(SYS_mmap, address, size, protection, flags, descriptor, offset);
}

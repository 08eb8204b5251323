/* Preloaded, it makes every folder look like NFS, and aborts if a trace is mapped. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

int statfs(const char *file, struct statfs *buf)
{
    int result = (int)syscall(SYS_statfs, file, buf);
    buf->f_type = 0x6969;
    return result;
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    char link[32];
    char path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (fd >= 0 && readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".trace"))
        abort();
    return (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
}

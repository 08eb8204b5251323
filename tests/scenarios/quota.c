/* Preloaded, it gives each file a quota of $QUOTA bytes. */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    off_t room = strtol(getenv("QUOTA") ?: "0", NULL, 10) - offset;
    if (room > 0)
        return syscall(SYS_pwrite64, descriptor, bytes, size < (size_t)room ? size : (size_t)room,
                       offset);
    errno = EDQUOT;
    return -1;
}

#include "safe_memory.h"

#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "guard.h"

#define SMALLEST_PAGE 4096

/* The kernel reads the set of signals before it finds that the request means nothing. */
static bool is_readable(uintptr_t page)
{
    return syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) != 0 && errno == EINVAL;
}

bool safe_read(void *target, const void *source, size_t size)
{
    KEEP_ERRNO;
    if ((uintptr_t)source < SMALLEST_PAGE)
        return false;
    struct iovec local = {target, size};
    struct iovec remote = {(void *)source, size};
    ssize_t count = process_vm_readv(getpid(), &local, 1, &remote, 1, 0);
    if (count >= 0 || errno == EFAULT)
        return count == (ssize_t)size;
    /* A sandbox or an emulator has refused the system call. */
    uintptr_t end = (uintptr_t)source + size;
    for (uintptr_t page = (uintptr_t)source & -SMALLEST_PAGE; page < end; page += SMALLEST_PAGE) {
        if (!is_readable(page))
            return false;
    }
    if (end < size)
        return false;
    memcpy(target, source, size);
    return true;
}

size_t safe_read_string(char *target, const char *source, size_t capacity)
{
    size_t length = 0;
    while (length < capacity) {
        size_t step = SMALLEST_PAGE - (uintptr_t)(source + length) % SMALLEST_PAGE;
        if (step > capacity - length)
            step = capacity - length;
        /* If one byte of a page can be read, all can. */
        if (!safe_read(target + length, source + length, 1))
            break;
        size_t count = strnlen(source + length, step);
        memcpy(target + length, source + length, count);
        length += count;
        if (count < step)
            break;
    }
    return length;
}

#include "launcher.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "settings.h"
#include "trace/folder.h"
#include "trace_file.h"

/* RLIMIT_FSIZE forbids the write, and does not apply to a mapping. */
static void set_member(int descriptor, size_t offset, uint32_t value)
{
    if (trace_file_write(descriptor, &value, sizeof value, offset) ||
        folder_is_remote(settings.folder))
        return;
    size_t size = sizeof(struct cudatrace_header);
    char *header = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (header == MAP_FAILED)
        return;
    memcpy(header + offset, &value, sizeof value);
    munmap(header, size);
}

void launcher_greet(int error)
{
    struct cudatrace_header header;
    int descriptor = *settings.launcher_file ? open(settings.launcher_file, TRACE_OPEN_FLAGS) : -1;
    if (descriptor < 0)
        return;
    bool is_trace = read(descriptor, &header, sizeof header) == sizeof header &&
                    memcmp(header.magic, CUDATRACE_MAGIC, sizeof header.magic) == 0;
    if (is_trace && !header.preload_seen)
        set_member(descriptor, offsetof(struct cudatrace_header, preload_seen), 1);
    if (is_trace && error)
        set_member(descriptor, offsetof(struct cudatrace_header, untraced_errno), (uint32_t)error);
    close(descriptor);
}

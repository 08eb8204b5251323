#include "trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "arch.h"
#include "notice.h"
#include "settings.h"
#include "trace/record_builder.h"
#include "trace/variables.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define OPEN_FLAGS (O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)
#define MAX_IMAGES_PER_PID 10000

/* A small trace grows a chunk at a time. A busy one takes several, to spread the system calls. */
#define CHUNKS_OF_SMALL_TRACE 16
#define LARGEST_STEP ((size_t)4 * CUDATRACE_CHUNK_SIZE)

static struct {
    uint64_t ticks;
    uint64_t monotonic_ns;
    uint64_t unix_ns;
} start;

/* No descriptor is kept: a program may close ours and reuse its number. */
static struct {
    char path[PATH_MAX + 256];
    struct stat identity;
    struct cudatrace_header *header;
    char *spare; /* mapped, and not yet handed out */
    size_t spare_size;
    bool is_first_of_run;
} file;

static uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void trace_file_start_clock(void)
{
    start.unix_ns = clock_ns(CLOCK_REALTIME);
    start.monotonic_ns = clock_ns(CLOCK_MONOTONIC);
    start.ticks = arch_ticks();
}

void trace_file_calibrate(struct cudatrace_header *header)
{
    double elapsed_ns = (double)(clock_ns(CLOCK_MONOTONIC) - start.monotonic_ns);
    double elapsed_ticks = (double)(arch_ticks() - start.ticks + 1);
    uint64_t rate = (uint64_t)(elapsed_ns / elapsed_ticks * 0x1p32);
    __atomic_store_n(&header->ns_per_tick, rate, __ATOMIC_RELAXED);
}

static void create_folders(void)
{
    char *path = strcpy(file.path, settings.folder); // NOLINT(*insecureAPI.strcpy): it is larger
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

/* The first process of a run gets the run's own name, and so knows that it is the first. */
static int create_unique_file(const char *run)
{
    char stem[sizeof settings.run];
    trace_file_stem(run, stem, sizeof stem);
    snprintf(file.path, sizeof file.path, "%s/%s" CUDATRACE_FILE_SUFFIX, settings.folder, stem);
    int descriptor = open(file.path, OPEN_FLAGS | O_CREAT | O_EXCL, 0600);
    file.is_first_of_run = descriptor >= 0;

    struct utsname system;
    char host[sizeof system.nodename];
    uname(&system);
    trace_file_stem(system.nodename, host, sizeof host);
    for (int image = 1; descriptor < 0 && errno == EEXIST && image < MAX_IMAGES_PER_PID; image++) {
        snprintf(file.path, sizeof file.path, "%s/%s.%s.%d.%d" CUDATRACE_FILE_SUFFIX,
                 settings.folder, stem, host, getpid(), image);
        descriptor = open(file.path, OPEN_FLAGS | O_CREAT | O_EXCL, 0600);
    }
    return descriptor;
}

/* Writing to a mapping that the disk has no room for raises SIGBUS, and growing a file past
 * RLIMIT_FSIZE raises SIGXFSZ. Both are turned into errors here. */
static void *map_new_space(int descriptor, size_t offset, size_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur) {
        errno = EFBIG;
        return NULL;
    }
    /* Writing zeros reserves the space, and costs a third of what faulting in holes does. */
    static char zeros[LARGEST_STEP];
    for (size_t done = 0; done < size;) {
        size_t step = size - done < sizeof zeros ? size - done : sizeof zeros;
        ssize_t count = pwrite(descriptor, zeros, step, (off_t)(offset + done));
        if (count < 0 && errno != EINTR)
            return NULL;
        done += count > 0 ? (size_t)count : 0;
    }
    void *space = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)offset);
    if (space == MAP_FAILED)
        return NULL;
    /* One call in place of a fault for each page. It also fails where a write would. */
    if (madvise(space, size, MADV_POPULATE_WRITE) != 0 && errno == EFAULT) {
        munmap(space, size);
        errno = ENOSPC;
        return NULL;
    }
    return space;
}

static void report_no_trace(int error)
{
    notice("cannot write a trace in %s: %s; the program runs on untraced (set " VARIABLE_DIR ")",
           settings.folder, strerror(error));
    trace_file_greet_launcher(error);
}

struct cudatrace_header *trace_file_create(const char *run)
{
    create_folders();
    int folder_error = mkdir(settings.folder, 0777) == 0 || errno == EEXIST ? 0 : errno;
    int descriptor = create_unique_file(run);
    if (descriptor < 0) {
        report_no_trace(folder_error ? folder_error : errno);
        return NULL;
    }
    size_t header_size = (size_t)getpagesize();
    fstat(descriptor, &file.identity);
    file.spare_size = 0;
    file.header = map_new_space(descriptor, 0, header_size);
    int error = errno;
    close(descriptor);
    if (!file.header) {
        unlink(file.path);
        report_no_trace(error);
        return NULL;
    }
    trace_header_init(file.header, CUDATRACE_ROLE_PROCESS, run, header_size);
    file.header->start_ticks = start.ticks;
    file.header->start_unix_ns = start.unix_ns;
    return file.header;
}

void trace_file_announce(void)
{
    if (!file.is_first_of_run)
        return;
    if (settings.is_default_folder)
        notice("recording to %s; read it with: cudatrace report", settings.folder);
    else if (strpbrk(settings.folder, " \t\"'`$\\&|;<>()*?[]{}!#~"))
        notice("recording to %s; give that folder to: cudatrace report", settings.folder);
    else
        notice("recording to %s; read it with: cudatrace report %s", settings.folder,
               settings.folder);
}

static bool map_spare_chunks(void)
{
    int descriptor = open(file.path, OPEN_FLAGS);
    if (descriptor < 0)
        return false;
    struct stat now;
    size_t size =
        file.header->chunk_count < CHUNKS_OF_SMALL_TRACE ? CUDATRACE_CHUNK_SIZE : LARGEST_STEP;
    file.spare = NULL;
    size_t end = file.header->header_size + (size_t)file.header->chunk_count * CUDATRACE_CHUNK_SIZE;
    if (fstat(descriptor, &now) == 0 && now.st_dev == file.identity.st_dev &&
        now.st_ino == file.identity.st_ino)
        file.spare = map_new_space(descriptor, end, size);
    else
        errno = ESTALE;
    int error = errno;
    close(descriptor);
    errno = error;
    file.spare_size = file.spare ? size : 0;
    return file.spare != NULL;
}

struct cudatrace_chunk *trace_file_grow(void)
{
    struct cudatrace_header *header = file.header;
    if (header->write_errno)
        return NULL;
    if (file.spare_size > 0 || map_spare_chunks()) {
        header->chunk_count++;
        file.spare += CUDATRACE_CHUNK_SIZE;
        file.spare_size -= CUDATRACE_CHUNK_SIZE;
        return (struct cudatrace_chunk *)(file.spare - CUDATRACE_CHUNK_SIZE);
    }
    /* A shortage of descriptors passes. Until then, the ring makes do with what it has. */
    if ((errno == EMFILE || errno == ENFILE) && header->chunk_count > 0)
        return NULL;
    header->write_errno = (uint32_t)errno;
    if (header->chunk_count > 0)
        notice("the trace in %s cannot grow: %s; it loses records, and the program runs on",
               settings.folder, strerror(errno));
    return NULL;
}

void trace_file_discard(void)
{
    unlink(file.path);
    report_no_trace((int)file.header->write_errno);
}

void trace_file_greet_launcher(int error)
{
    int descriptor = *settings.launcher_file ? open(settings.launcher_file, OPEN_FLAGS) : -1;
    if (descriptor < 0)
        return;
    /* Through a mapping, because a write would raise SIGXFSZ under a small RLIMIT_FSIZE. */
    struct stat status;
    struct cudatrace_header *header = MAP_FAILED;
    if (fstat(descriptor, &status) == 0 && (size_t)status.st_size >= sizeof *header)
        header = mmap(NULL, sizeof *header, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (header == MAP_FAILED)
        return;
    bool is_trace = memcmp(header->magic, CUDATRACE_MAGIC, sizeof header->magic) == 0;
    if (is_trace && !header->preload_seen)
        header->preload_seen = 1;
    if (is_trace && error)
        header->untraced_errno = (uint32_t)error;
    munmap(header, sizeof *header);
}

#include "store/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/clock.h"
#include "base/lineage.h"
#include "base/macros.h"
#include "base/notice.h"
#include "base/sandbox.h"
#include "base/settings.h"
#include "common/folder.h"
#include "common/folder_limit.h"
#include "common/record_builder.h"
#include "common/variables.h"
#include "common/volume.h"
#include "store/launcher.h"
#include "store/publisher.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define MAX_IMAGES_PER_PID 10000

/* A small trace grows a chunk at a time. A busy one takes several, to spread the system calls. */
#define CHUNKS_OF_SMALL_TRACE 16
#define LARGEST_STEP ((size_t)4 * CUDATRACE_CHUNK_SIZE)
#define RING_WITHOUT_FILE ((size_t)1 << 20)

static struct {
    uint64_t ticks;
    uint64_t monotonic_ns;
    uint64_t unix_ns;
} start;

static struct {
    struct file_place place;
    struct volume volume;
    int error_of_default_folder; /* that sent the trace elsewhere, or 0 */
    struct cudatrace_header *header;
    char *spare; /* mapped, and not yet handed out */
    size_t spare_size;
    size_t allowance; /* of the folder's limit */
    bool is_first_of_run;
    bool is_short_of_room;
    bool is_mapped; /* or else the trace is in memory */
    bool is_there;  /* and not deleted, or never made */
} file;

void trace_file_start_clock(void)
{
    start.unix_ns = clock_ns(CLOCK_REALTIME);
    start.monotonic_ns = clock_ns(CLOCK_MONOTONIC);
    start.ticks = arch_ticks();
}

void trace_file_calibrate(struct cudatrace_header *header)
{
    double elapsed_ns = (double)(clock_ns(CLOCK_MONOTONIC) - start.monotonic_ns);
    uint64_t now = arch_ticks();
    double elapsed_ticks = (double)(now - start.ticks + 1);
    uint64_t rate = (uint64_t)(elapsed_ns / elapsed_ticks * 0x1p32);
    __atomic_store_n(&header->ns_per_tick, rate, __ATOMIC_RELAXED);
    __atomic_store_n(&header->active_ticks, now, __ATOMIC_RELAXED);
}

/* A server is not asked again, since it may never answer. */
static void measure_volume(void)
{
    struct volume now = file.is_mapped ? volume_of(settings.folder) : file.volume;
    /* The folder may have been deleted. */
    if (now.size)
        file.volume = now;
}

bool trace_file_has_room_to_spare(void)
{
    if (file.is_there && !file.is_short_of_room && file.spare_size == 0) {
        measure_volume();
        struct volume trial = file.volume;
        file.is_short_of_room = !volume_take(&trial, LARGEST_STEP, FOR_ROUTINE_CALLS);
    }
    return !file.is_short_of_room;
}

static bool claim_room(size_t size)
{
    measure_volume();
    if (!volume_take(&file.volume, size, FOR_FAILURES))
        return false;
    if (!settings.folder_bytes)
        return true;
    if (file.allowance < size) {
        if (!folder_make_room(settings.folder, settings.folder_bytes))
            return false;
        file.allowance = FOLDER_ALLOWANCE;
    }
    file.allowance -= size;
    return true;
}

/* The first process of a run gets the run's own name, and so knows that it is the first. */
static int create_unique_file(const char *run)
{
    char stem[sizeof settings.run];
    trace_file_stem(run, stem, sizeof stem);
    snprintf(file.place.path, sizeof file.place.path, "%s/%s" CUDATRACE_FILE_SUFFIX,
             settings.folder, stem);
    int descriptor = open(file.place.path, TRACE_OPEN_FLAGS | O_CREAT | O_EXCL, 0600);
    file.is_first_of_run = descriptor >= 0;

    struct utsname system;
    char host[sizeof system.nodename];
    uname(&system);
    trace_file_stem(system.nodename, host, sizeof host);
    for (int image = 1; descriptor < 0 && errno == EEXIST && image < MAX_IMAGES_PER_PID; image++) {
        snprintf(file.place.path, sizeof file.place.path, "%s/%s.%s.%d.%d" CUDATRACE_FILE_SUFFIX,
                 settings.folder, stem, host, getpid(), image);
        descriptor = open(file.place.path, TRACE_OPEN_FLAGS | O_CREAT | O_EXCL, 0600);
    }
    return descriptor;
}

/* Shared, so that a fork copies none of it. */
static void *map_memory(size_t size)
{
    void *space = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return space == MAP_FAILED ? NULL : space;
}

/* Writing to a mapping that the disk has no room for would raise SIGBUS. */
static void *map_new_space(int descriptor, size_t offset, size_t size)
{
    /* Writing zeros reserves the space, and costs a third of what faulting in holes does. */
    static char zeros[LARGEST_STEP];
    if (!file_write(descriptor, zeros, size, offset))
        return NULL;
    void *space = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)offset);
    if (space == MAP_FAILED)
        return NULL;
    /* One call in place of a fault for each page. It also fails where a write would. */
    if (sandbox_allows(NEED_EXTRAS) && madvise(space, size, MADV_POPULATE_WRITE) != 0 &&
        errno == EFAULT) {
        munmap(space, size);
        errno = ENOSPC;
        return NULL;
    }
    return space;
}

/* The disk's own quota has the same number. */
static const char *describe_error(int error)
{
    return error == EDQUOT && settings.folder_bytes ? "no room within " VARIABLE_FOLDER_MB
                                                      " or the quota"
                                                    : strerror(error);
}

static void report_no_trace(int error)
{
    notice("cannot write a trace in %s: %s; %s (set " VARIABLE_DIR " to a writable folder)",
           settings.folder, describe_error(error),
           settings.prints_failures ? "failures are only printed" : "the program runs on untraced");
    launcher_report_untraced(error);
}

static void describe_process(struct cudatrace_header *header)
{
    trace_header_init(header, CUDATRACE_ROLE_PROCESS, "", (size_t)getpagesize());
    header->start_ticks = header->active_ticks = start.ticks;
    header->start_unix_ns = start.unix_ns;
    lineage_place(header);
    header->flags |= CUDATRACE_LISTS_RUNTIMES;
}

static struct cudatrace_header *start_header(void *space, const struct cudatrace_header *header)
{
    file.header = space;
    file.spare_size = 0;
    if (space)
        *file.header = *header;
    return file.header;
}

/* `folder_error` is that of making the folder. Returns a descriptor, or -1 and sets errno. */
static int create_in_folder(int folder_error, const char *run)
{
    file.volume = volume_of(settings.folder);
    file.is_mapped = file.volume.kind == VOLUME_MAPPABLE;
    file.allowance = 0;
    errno = folder_error;
    if (folder_error || !claim_room((size_t)getpagesize() + CUDATRACE_CHUNK_SIZE))
        return -1;
    return create_unique_file(run);
}

static bool is_refusal(int error)
{
    return error == EACCES || error == EPERM || error == EROFS || error == ENOENT;
}

/* A descendant that has become another user writes beside the registry. A default folder that
 * cannot be written gives way to a temporary one. */
static int create_elsewhere(int error, const char *run, bool *is_for_launcher)
{
    static char wanted[PATH_MAX];
    memcpy(wanted, settings.folder, sizeof wanted);
    int descriptor = -1;
    *is_for_launcher = launcher_is_listening() && is_refusal(error);
    if (*is_for_launcher) {
        memcpy(settings.folder, settings.registry, sizeof settings.folder);
        descriptor = create_in_folder(0, run);
    } else if (settings.is_default_folder && error != EDQUOT) {
        folder_name_fallback(wanted, settings.temporary, settings.folder);
        descriptor = create_in_folder(folder_create_fallback(settings.folder), run);
        settings.is_default_folder = descriptor < 0;
        file.error_of_default_folder = descriptor < 0 ? 0 : error;
    }
    if (descriptor < 0)
        memcpy(settings.folder, wanted, sizeof wanted);
    errno = error;
    return descriptor;
}

static bool write_header(int descriptor, const struct cudatrace_header *header)
{
    size_t size = header->header_size;
    if (file.volume.kind != VOLUME_REMOTE)
        folder_mark_in_use(descriptor);
    if (file.is_mapped)
        return start_header(map_new_space(descriptor, 0, size), header);
    /* Never touched: it only keeps that mark. */
    if (file.volume.kind == VOLUME_COPY_ON_WRITE)
        (void)mmap(NULL, size, PROT_NONE, MAP_SHARED, descriptor, 0);
    return start_header(map_memory(size), header) && file_write(descriptor, file.header, size, 0);
}

struct cudatrace_header *trace_file_create(void)
{
    struct cudatrace_header header;
    bool is_for_launcher = false;
    describe_process(&header);
    file.is_short_of_room = false;
    int descriptor = create_in_folder(folder_create(settings.folder), header.run);
    if (descriptor < 0)
        descriptor = create_elsewhere(errno, header.run, &is_for_launcher);
    if (descriptor < 0) {
        report_no_trace(errno);
        return NULL;
    }
    fstat(descriptor, &file.place.identity);
    /* The registry's name is the secret, and the launcher may be another user. */
    if (is_for_launcher || settings.file_mode)
        fchmod(descriptor, is_for_launcher ? 0644 : settings.file_mode);
    file.is_there = true;
    bool is_written = write_header(descriptor, &header);
    int error = errno;
    close(descriptor);
    if (!is_written) {
        trace_file_delete();
        report_no_trace(error);
        return NULL;
    }
    if (!file.is_mapped)
        publisher_init(file.header, &file.place);
    return file.header;
}

struct cudatrace_header *trace_file_do_without(void)
{
    struct cudatrace_header header;
    describe_process(&header);
    file.is_first_of_run = file.is_mapped = file.is_there = false;
    settings.ring_bytes = RING_WITHOUT_FILE;
    publisher_reset();
    return start_header(map_memory(header.header_size), &header);
}

void trace_file_announce(void)
{
    if (file.is_there)
        launcher_show_trace(file.place.path, &file.place.identity, file.place.alias,
                            sizeof file.place.alias);
    if (!file.is_first_of_run || *settings.launcher_file)
        return;
    if (file.error_of_default_folder)
        notice("cannot write in the working folder: %s; recording to %s",
               strerror(file.error_of_default_folder), settings.folder);
    else if (!notice_goes_to_terminal())
        return;
    else if (settings.is_default_folder)
        notice("recording to %s; read it with: cudatrace report", settings.folder);
    else if (strpbrk(settings.folder, " \t\"'`$\\&|;<>()*?[]{}!#~"))
        notice("recording to %s; give that folder to: cudatrace report", settings.folder);
    else
        notice("recording to %s; read it with: cudatrace report %s", settings.folder,
               settings.folder);
}

static void *map_end_of_file(size_t size)
{
    int descriptor = file_reopen(&file.place);
    if (descriptor < 0)
        return NULL;
    size_t end = file.header->header_size + (size_t)file.header->chunk_count * CUDATRACE_CHUNK_SIZE;
    void *space = map_new_space(descriptor, end, size);
    KEEP_ERRNO;
    close(descriptor);
    return space;
}

static bool map_spare_chunks(void)
{
    size_t size =
        file.header->chunk_count < CHUNKS_OF_SMALL_TRACE ? CUDATRACE_CHUNK_SIZE : LARGEST_STEP;
    if (file.is_there && !claim_room(size))
        return false;
    file.spare = file.is_there && file.is_mapped ? map_end_of_file(size) : map_memory(size);
    file.spare_size = file.spare ? size : 0;
    return file.spare != NULL;
}

struct cudatrace_chunk *trace_file_grow(void)
{
    struct cudatrace_header *header = file.header;
    if (header->write_errno)
        return NULL;
    if (file.spare_size > 0 || map_spare_chunks()) {
        if (!publisher_add_chunk((struct cudatrace_chunk *)file.spare))
            return NULL;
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
        notice(
            "the trace in %s cannot grow: %s; some records will be lost, and the program goes on",
            settings.folder, describe_error(errno));
    return NULL;
}

void trace_file_keep_open(void)
{
    if (file.is_there)
        file_keep_open(&file.place);
}

void trace_file_delete(void)
{
    if (__atomic_exchange_n(&file.is_there, false, __ATOMIC_RELAXED))
        unlink(file.place.path);
}

void trace_file_discard(void)
{
    trace_file_delete();
    report_no_trace((int)file.header->write_errno);
}

#include "trace/launcher_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/error.h"

#define HEADER_SIZE 4096
#define ONE_NS_PER_TICK ((uint64_t)1 << 32)

static uint64_t ticks_now(const struct launcher_file *file)
{
    return (uint64_t)(g_get_monotonic_time() - file->start_us) * 1000;
}

/* Leaves out the end of the header, which the traced processes write to. */
static bool write_header(const struct launcher_file *file)
{
    size_t size = offsetof(struct cudatrace_header, preload_seen);
    return pwrite(file->descriptor, &file->header, size, 0) == (ssize_t)size;
}

static off_t end_of_chunks(const struct launcher_file *file)
{
    return HEADER_SIZE + (off_t)file->header.chunk_count * CUDATRACE_CHUNK_SIZE;
}

static bool add_chunk(struct launcher_file *file)
{
    struct cudatrace_chunk chunk = {CUDATRACE_CHUNK_MAGIC, CUDATRACE_CHUNK_KEPT,
                                    file->header.chunk_count + 1};
    errno = posix_fallocate(file->descriptor, 0, end_of_chunks(file) + CUDATRACE_CHUNK_SIZE);
    if (errno ||
        pwrite(file->descriptor, &chunk, sizeof chunk, end_of_chunks(file)) != sizeof chunk)
        return false;
    file->header.chunk_count++;
    file->chunk_length = sizeof chunk;
    return write_header(file);
}

/* Takes the run's own name if it is free, which keeps the preload from announcing the trace. */
static int create_unique(const char *folder, const char *run, char **path)
{
    char stem[sizeof((struct cudatrace_header *)NULL)->run];
    trace_file_stem(run, stem, sizeof stem);
    *path = g_strdup_printf("%s/%s" CUDATRACE_FILE_SUFFIX, folder, stem);
    int descriptor = open(*path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor >= 0 || errno != EEXIST)
        return descriptor;
    g_free(*path);
    *path = g_strdup_printf("%s/%s.XXXXXX" CUDATRACE_FILE_SUFFIX, folder, stem);
    return g_mkstemp_full(*path, O_RDWR | O_CLOEXEC, 0600);
}

struct launcher_file *launcher_file_create(const char *folder, const char *run,
                                           enum cudatrace_role role, GError **error)
{
    struct launcher_file *file = g_new0(struct launcher_file, 1);
    trace_header_init(&file->header, role, run, HEADER_SIZE);
    file->header.start_unix_ns = (uint64_t)g_get_real_time() * 1000;
    file->header.ns_per_tick = ONE_NS_PER_TICK;
    file->start_us = g_get_monotonic_time();
    file->descriptor =
        g_mkdir_with_parents(folder, 0777) == 0 ? create_unique(folder, run, &file->path) : -1;
    /* The lock tells a preload that is making room to leave this file alone. */
    if (file->descriptor >= 0)
        flock(file->descriptor, LOCK_SH | LOCK_NB);
    if (file->descriptor >= 0 && add_chunk(file))
        return file;
    FAIL(error, "cannot write a trace in %s: %s", folder, g_strerror(errno));
    if (file->descriptor >= 0)
        unlink(file->path);
    launcher_file_destroy(file);
    return NULL;
}

void launcher_file_destroy(struct launcher_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_free(file->path);
    g_free(file);
}

struct record_builder *launcher_file_begin(struct launcher_file *file,
                                           enum cudatrace_record_kind kind)
{
    fields_init(&file->builder, file->buffer, sizeof file->buffer, kind, 0, ticks_now(file));
    return &file->builder;
}

void launcher_file_end(struct launcher_file *file)
{
    size_t size = fields_finish(&file->builder);
    bool has_room = file->chunk_length + size <= CUDATRACE_CHUNK_SIZE || add_chunk(file);
    off_t offset = end_of_chunks(file) - CUDATRACE_CHUNK_SIZE + (off_t)file->chunk_length;
    if (has_room && pwrite(file->descriptor, file->buffer, size, offset) == (ssize_t)size) {
        file->chunk_length += size;
        return;
    }
    file->header.write_errno = (uint32_t)errno;
    file->header.dropped_records++;
    write_header(file);
}

void launcher_file_note_ending(struct launcher_file *file, int status)
{
    struct cudatrace_header now;
    if (pread(file->descriptor, &now, sizeof now, 0) == sizeof now)
        file->header.preload_seen = now.preload_seen;
    file->header.ending = WIFSIGNALED(status) ? CUDATRACE_ENDING_SIGNAL : CUDATRACE_ENDING_EXIT;
    file->header.status = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    file->header.end_ticks = ticks_now(file);
    write_header(file);
}

#include "trace/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/error.h"

#define SMALLEST_CHUNK 4096
#define LARGEST_CHUNK (16 << 20)

struct chunk_place {
    struct cudatrace_chunk header;
    off_t offset;
};

static bool check_header(const char *path, const struct cudatrace_header *header, size_t length,
                         GError **error)
{
    if (length == 0)
        FAIL(error, "%s is empty, so it is not a cudatrace trace", path);
    else if (length < sizeof header->magic ||
             memcmp(header->magic, CUDATRACE_MAGIC, sizeof header->magic) != 0)
        FAIL(error, "%s is not a cudatrace trace", path);
    else if (header->version > CUDATRACE_FORMAT_VERSION)
        FAIL(error,
             "%s has trace format version %u, and this cudatrace reads up to version %d: use a "
             "newer cudatrace",
             path, header->version, CUDATRACE_FORMAT_VERSION);
    else if (header->required_features)
        FAIL(error, "%s uses trace features that this version lacks: use a newer cudatrace", path);
    else if (length < sizeof *header)
        FAIL(error, "%s is truncated inside its header, so it holds no records", path);
    else if (header->version == 0 || header->header_size < sizeof *header ||
             header->chunk_size < SMALLEST_CHUNK || header->chunk_size > LARGEST_CHUNK)
        FAIL(error, "%s has a damaged header", path);
    else
        return true;
    return false;
}

/* Returns a descriptor, or -1. */
static int open_trace(const char *path, struct cudatrace_header *header, off_t *size,
                      GError **error)
{
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    ssize_t length = -1;
    *header = (struct cudatrace_header){0};
    /* The header first: a live file's size is then never less than its header says. */
    if (file < 0 || (length = pread(file, header, sizeof *header, 0)) < 0 ||
        fstat(file, &status) != 0) {
        FAIL(error, "cannot read %s: %s", path,
             errno == ESPIPE ? "a trace must be a regular file" : g_strerror(errno));
    } else if (check_header(path, header, (size_t)length, error)) {
        header->run[sizeof header->run - 1] = '\0';
        *size = status.st_size;
        return file;
    }
    if (file >= 0)
        close(file);
    return -1;
}

bool trace_read_header(const char *path, struct cudatrace_header *header, GError **error)
{
    off_t size = 0;
    int file = open_trace(path, header, &size, error);
    if (file >= 0)
        close(file);
    return file >= 0;
}

static int compare_places(const void *left, const void *right)
{
    const struct cudatrace_chunk *a = &((const struct chunk_place *)left)->header;
    const struct cudatrace_chunk *b = &((const struct chunk_place *)right)->header;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static GArray *list_chunks(int file, const struct cudatrace_header *header, off_t size,
                           struct trace_damage *damage)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(struct chunk_place));
    off_t end = header->header_size + (off_t)header->chunk_count * header->chunk_size;
    damage->is_truncated = size < end;
    for (off_t offset = header->header_size; offset < MIN(size, end);
         offset += header->chunk_size) {
        struct chunk_place place = {.offset = offset};
        if (pread(file, &place.header, sizeof place.header, offset) != sizeof place.header)
            break;
        /* The writer may have died between adding the last chunk and labelling it. */
        bool is_unlabelled = place.header.magic == 0 && offset + header->chunk_size == end;
        if (place.header.magic == CUDATRACE_CHUNK_MAGIC)
            g_array_append_val(places, place);
        else if (!is_unlabelled)
            damage->bad_chunks++;
    }
    g_array_sort(places, compare_places);
    return places;
}

static bool was_reused(int file, const struct chunk_place *place)
{
    struct cudatrace_chunk now;
    return pread(file, &now, sizeof now, place->offset) == sizeof now &&
           now.sequence != place->header.sequence;
}

bool trace_read_records(const char *path, record_visitor *visit, void *data,
                        struct trace_damage *damage, GError **error)
{
    struct cudatrace_header header;
    off_t size = 0;
    int file = open_trace(path, &header, &size, error);
    if (file < 0)
        return false;
    *damage = (struct trace_damage){0};
    g_autoptr(GArray) places = list_chunks(file, &header, size, damage);
    size_t capacity = header.chunk_size - sizeof(struct cudatrace_chunk);
    g_autofree char *buffer = g_malloc(capacity);

    for (guint i = 0; i < places->len; i++) {
        const struct chunk_place *place = &g_array_index(places, struct chunk_place, i);
        ssize_t length = pread(file, buffer, capacity, place->offset + (off_t)sizeof place->header);
        damage->bad_chunks += length < 0;
        if (length < 0 || was_reused(file, place))
            continue;
        struct cursor cursor = {buffer, (size_t)length};
        struct record record;
        while (record_next(&cursor, &record))
            visit(&record, data);
        uint32_t commit = 0;
        if ((size_t)length == capacity && CURSOR_READ(&cursor, &commit) && commit != 0)
            damage->bad_chunks++;
    }
    close(file);
    return true;
}

bool trace_read_first_record(const char *path, record_visitor *visit, void *data)
{
    struct cudatrace_header header;
    off_t size = 0;
    int file = open_trace(path, &header, &size, NULL);
    if (file < 0)
        return false;
    g_autofree char *buffer = g_malloc(header.chunk_size);
    ssize_t length = pread(file, buffer, header.chunk_size,
                           (off_t)(header.header_size + sizeof(struct cudatrace_chunk)));
    close(file);
    struct record record;
    bool is_there = length > 0 && record_next(&(struct cursor){buffer, (size_t)length}, &record);
    if (is_there)
        visit(&record, data);
    return is_there;
}

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "cuda/library_names.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/secrets.h"
#include "trace/pack.h"
#include "trace/reader.h"

#define ARGUMENT "argument="

struct writer {
    gzFile output;
    const char *path;
};

static void begin_member(const struct cudatrace_header *header, uint64_t size, void *data)
{
    const struct writer *writer = data;
    struct cudatrace_pack_member member = {.size = size};
    g_strlcpy(member.name, path_file_name(writer->path), sizeof member.name);
    gzwrite(writer->output, &member, sizeof member);
    gzwrite(writer->output, header, sizeof *header);
}

static void mask_arguments(struct cursor fields)
{
    g_autofree char *previous = NULL;
    struct cudatrace_fields header;
    CURSOR_READ(&fields, &header);
    for (const char *field = NULL; fields.left && (field = cursor_string(&fields));) {
        if (!g_str_has_prefix(field, ARGUMENT))
            continue;
        g_autofree char *before = previous;
        previous = g_strdup(field + strlen(ARGUMENT));
        secrets_mask(before, (char *)field + strlen(ARGUMENT), '*');
    }
}

static void add_chunk(char *bytes, size_t size, void *data)
{
    struct cursor cursor = {bytes, size};
    struct cudatrace_chunk chunk;
    struct record record;
    CURSOR_READ(&cursor, &chunk);
    while (record_next(&cursor, &record)) {
        if (record.kind == CUDATRACE_RECORD_PROCESS)
            mask_arguments(record.bytes);
    }
    /* Beyond the last whole record, only the word that shows any damage is of use. */
    if (cursor.left > sizeof(uint32_t))
        memset((char *)cursor.at + sizeof(uint32_t), 0, cursor.left - sizeof(uint32_t));
    gzwrite(((const struct writer *)data)->output, bytes, (unsigned)size);
}

bool pack_write(int output, const char *name, const GPtrArray *paths, GError **error)
{
    static const struct trace_copier copier = {begin_member, add_chunk};
    struct cudatrace_pack pack = {.version = CUDATRACE_PACK_VERSION, .count = paths->len};
    struct writer writer = {.output = gzdopen(dup(output), "wb4")};
    memcpy(pack.magic, CUDATRACE_PACK_MAGIC, sizeof pack.magic);
    gzwrite(writer.output, &pack, sizeof pack);
    bool is_read = true;
    int trouble = Z_OK;
    for (guint i = 0; is_read && trouble == Z_OK && i < paths->len; i++) {
        writer.path = paths->pdata[i];
        is_read = trace_copy(writer.path, &copier, &writer, error);
        gzerror(writer.output, &trouble);
    }
    bool is_written = gzclose(writer.output) == Z_OK && trouble == Z_OK;
    if (is_read && !is_written)
        FAIL(error, "cannot write %s: %s", name, g_strerror(errno));
    return is_read && is_written;
}

#include "model/symbolizer.h"

#include <inttypes.h>
#include <sys/stat.h>

struct symbolizer {
    GHashTable *files;   /* object key -> struct debug_file, or NULL if there is none */
    GHashTable *answers; /* "object key+offset" -> GPtrArray of struct source_place */
};

struct symbolizer *symbolizer_create(void)
{
    struct symbolizer *symbolizer = g_new(struct symbolizer, 1);
    symbolizer->files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)debug_file_close);
    symbolizer->answers =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return symbolizer;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
    g_hash_table_unref(symbolizer->files);
    g_hash_table_unref(symbolizer->answers);
    g_free(symbolizer);
}

static const char *object_key(const struct object *object)
{
    const char *build_id = field_text(object->fields, FIELD_build_id, "");
    return *build_id ? build_id : object->path;
}

static bool is_same_file(const struct process *process, const struct object *object,
                         const char *path, const struct debug_file *file)
{
    const char *build_id = field_text(object->fields, FIELD_build_id, "");
    if (*build_id) {
        g_autofree char *local_id = debug_file_build_id(file);
        return g_str_equal(build_id, local_id);
    }
    struct stat status;
    return g_str_equal(field_text(process->identity, FIELD_host, ""), g_get_host_name()) &&
           stat(path, &status) == 0 &&
           (uint64_t)status.st_size == field_number(object->fields, FIELD_size, 0) &&
           (uint64_t)status.st_mtime == field_number(object->fields, FIELD_modified, 0);
}

static struct debug_file *file_for(const struct process *process, const struct object *object)
{
    GHashTable *files = process->symbolizer->files;
    void *file = NULL;
    if (g_hash_table_lookup_extended(files, object_key(object), NULL, &file))
        return file;
    const char *path = field_bytes(object->fields, FIELD_file);
    file = path ? debug_file_open(path) : NULL;
    if (file && !is_same_file(process, object, path, file))
        g_clear_pointer(&file, debug_file_close);
    g_hash_table_insert(files, g_strdup(object_key(object)), file);
    return file;
}

const GPtrArray *symbolizer_lookup(const struct process *process, const struct object *object,
                                   uint64_t address)
{
    uint64_t offset = address - object->bias;
    g_autofree char *key = g_strdup_printf("%s+%#" PRIx64, object_key(object), offset);
    GPtrArray *places = g_hash_table_lookup(process->symbolizer->answers, key);
    if (places)
        return places;
    places = LIST_OWNING(source_place_destroy);
    struct debug_file *file = file_for(process, object);
    if (file)
        debug_file_lookup(file, offset, places);
    g_hash_table_insert(process->symbolizer->answers, g_steal_pointer(&key), places);
    return places;
}

static char *copy_unless_empty(const char *text)
{
    return *text ? g_strdup(text) : NULL;
}

void symbolizer_learn(struct symbolizer *symbolizer, const struct field_list *record)
{
    g_autoptr(GPtrArray) functions = field_texts(record, FIELD_function);
    g_autoptr(GPtrArray) files = field_texts(record, FIELD_file);
    g_autoptr(GPtrArray) lines = field_texts(record, FIELD_line);
    GPtrArray *places = LIST_OWNING(source_place_destroy);
    for (guint i = 0; i < functions->len && i < files->len && i < lines->len; i++) {
        struct source_place place = {
            copy_unless_empty(functions->pdata[i]), copy_unless_empty(files->pdata[i]),
            (int)g_ascii_strtoll(lines->pdata[i], NULL, 10), field_number(record, FIELD_size, 0)};
        g_ptr_array_add(places, g_memdup2(&place, sizeof place));
    }
    g_hash_table_insert(symbolizer->answers, g_strdup(field_text(record, FIELD_address, "")),
                        places);
}

void symbolizer_store(const struct symbolizer *symbolizer, struct launcher_file *file)
{
    GHashTableIter iterator;
    const char *key = NULL;
    const GPtrArray *places = NULL;
    g_hash_table_iter_init(&iterator, symbolizer->answers);
    while (g_hash_table_iter_next(&iterator, (void **)&key, (void **)&places)) {
        if (places->len == 0)
            continue;
        struct record_builder *record = launcher_file_begin(file, CUDATRACE_RECORD_SYMBOL);
        fields_add(record, FIELD_address, "%s", key);
        FOR_EACH(const struct source_place *, place, places) {
            fields_add(record, FIELD_function, "%s", place->function ? place->function : "");
            fields_add(record, FIELD_file, "%s", place->file ? place->file : "");
            fields_add(record, FIELD_line, "%d", place->line);
            if (place->size)
                fields_add(record, FIELD_size, "%" PRIu64, place->size);
        }
        launcher_file_end(file);
    }
}

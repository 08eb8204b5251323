/* The libraries that a run loaded and who asked for each, those that it missed, and those that its
 * machine had. */
#include "model/libraries.h"

#include "common/path.h"
#include "render/html/parts.h"
#include "system/inventory.h"

#define MAX_ROWS 2000

/* A folded table, which is left out if it gets no row. */
struct table {
    const char *title;
    const char *columns[3];
    bool is_open;
    GHashTable *keys;
    GString *rows;
};

static struct table table_create(const char *title, const char *second, const char *third)
{
    return (struct table){title,
                          {"Library", second, third},
                          false,
                          g_hash_table_new(g_str_hash, g_str_equal),
                          g_string_new(NULL)};
}

/* Whether a row with this key is still to be added. */
static bool table_takes(const struct table *table, const char *key)
{
    return g_hash_table_add(table->keys, (void *)key) && g_hash_table_size(table->keys) <= MAX_ROWS;
}

static void table_add(const struct table *table, const char *path, const char *second,
                      const char *third)
{
    g_autofree char *row = g_markup_printf_escaped(
        "<tr data-find><td><b>%s</b><small>%s</small></td><td title=\"%s\">%s</td>"
        "<td title=\"%s\">%s</td></tr>\n",
        path_file_name(path), strchr(path, '/') ? path : "", table->columns[1], second,
        table->columns[2], third);
    g_string_append(table->rows, row);
}

static void table_finish(struct table *table, FILE *output)
{
    guint count = g_hash_table_size(table->keys);
    if (count) {
        fputs(table->is_open ? "<details open>" : "<details>", output);
        html_print(output,
                   "<summary>%s (%u%s)</summary>\n<table class=\"card\"><thead><tr><th>%s</th>"
                   "<th>%s</th><th>%s</th></tr></thead><tbody>\n",
                   table->title, count,
                   count > MAX_ROWS ? "; the first " G_STRINGIFY(MAX_ROWS) : "", table->columns[0],
                   table->columns[1], table->columns[2]);
        fprintf(output, "%s</tbody></table></details>\n", table->rows->str);
    }
    g_hash_table_unref(table->keys);
    g_string_free(table->rows, TRUE);
}

static const char *asker_of(const struct load *load)
{
    return path_file_name(field_text(load->request, FIELD_caller_path, "unknown code"));
}

static char *describe_loader(const struct process *process, const struct object *object)
{
    const struct load *load = object_load(process, object);
    const struct load *first = process->loads->len ? process->loads->pdata[0] : NULL;
    if (!load && field_number(process->identity, FIELD_forked, 0))
        return g_strdup("the parent process");
    if (!load && object->name.library == CUDA_LIBRARY_CUPTI && process_call_count(process, NULL))
        return g_strdup("cudatrace, or the program at its start");
    if (!load)
        return g_strdup(first && first->request->ticks < object->loaded
                            ? "a request that was not seen"
                            : "the program, at its start");
    const char *name = path_file_name(field_text(load->request, FIELD_name, ""));
    if (g_str_equal(name, path_file_name(object->path)))
        return g_strdup_printf("%s, with dlopen", asker_of(load));
    return g_strdup_printf("%s, with dlopen of %s", asker_of(load), name);
}

static void add_objects(const struct report *report, const struct process *process,
                        const struct table *cuda, const struct table *others)
{
    FOR_EACH(const struct object *, object, process->objects) {
        const struct table *table = object->name.library == CUDA_LIBRARY_NONE ? others : cuda;
        const char *file = object_file(object);
        if (object == process->objects->pdata[0] || !strchr(file, '/') || !table_takes(table, file))
            continue;
        g_autofree char *loader = describe_loader(process, object);
        table_add(table, file, version_of_file(report->survey->installed, file), loader);
    }
}

static void add_failed_loads(const struct process *process, const struct table *table)
{
    FOR_EACH(const struct load *, load, process->loads) {
        const char *name = field_text(load->request, FIELD_name, "");
        if (load_has_outcome(load, "failed") && table_takes(table, name))
            table_add(table, name, asker_of(load), field_text(load->result, FIELD_error, ""));
    }
}

void html_print_libraries(const struct report *report, FILE *output)
{
    struct table cuda = table_create("CUDA's libraries", "Version", "Loaded by");
    struct table others = table_create("Other libraries", "Version", "Loaded by");
    struct table failed = table_create(
        "Asked for and not loaded; many such requests only test whether a library is there",
        "Asked by", "The loader said");
    struct table installed = table_create("Installed on the machine", "Version", "Found as");
    FOR_EACH(const struct process *, process, report->run->processes) {
        add_objects(report, process, &cuda, &others);
        add_failed_loads(process, &failed);
    }
    FOR_EACH(const struct field_list *, library, report->survey->installed) {
        const char *path = field_text(library, FIELD_path, "");
        if (table_takes(&installed, path))
            table_add(&installed, path, field_text(library, FIELD_version, ""),
                      field_text(library, FIELD_package, field_text(library, FIELD_kind, "")));
    }
    bool has_any = cuda.rows->len || others.rows->len || failed.rows->len || installed.rows->len;
    fputs(has_any ? "<section id=\"libraries\" data-name=\"Libraries\">\n<h2>Libraries</h2>\n" : "",
          output);
    cuda.is_open = true;
    table_finish(&cuda, output);
    table_finish(&others, output);
    table_finish(&failed, output);
    table_finish(&installed, output);
    fputs(has_any ? "</section>\n" : "", output);
}

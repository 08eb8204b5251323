#include "trace/selection.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>

#include "cuda/library_names.h"
#include "support/error.h"
#include "support/lists.h"
#include "trace/field_list.h"
#include "trace/pack.h"
#include "trace/reader.h"
#include "trace/record_builder.h"
#include "trace/variables.h"

#define LONGEST_START_NS \
    (900 * (uint64_t)1000000000) /* torchrun's nodes wait as long for each other */

struct candidate {
    char *path;
    struct cudatrace_header header;
    GError *error; /* why it cannot be read */
    gint64 modified_ns;
};

const char *default_trace_folder(void)
{
    const char *folder = g_getenv(VARIABLE_DIR);
    return folder && *folder ? folder : DEFAULT_FOLDER;
}

static void candidate_destroy(struct candidate *candidate)
{
    g_free(candidate->path);
    g_clear_error(&candidate->error);
    g_free(candidate);
}

static GPtrArray *list_folder(const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
    if (!listing)
        return NULL;
    GPtrArray *candidates = LIST_OWNING(candidate_destroy);
    for (const char *name = NULL; (name = g_dir_read_name(listing));) {
        if (!g_str_has_suffix(name, CUDATRACE_FILE_SUFFIX))
            continue;
        struct candidate *candidate = g_new0(struct candidate, 1);
        struct stat status = {0};
        candidate->path = g_build_filename(folder, name, NULL);
        trace_read_header(candidate->path, &candidate->header, &candidate->error);
        stat(candidate->path, &status);
        candidate->modified_ns = status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
        g_ptr_array_add(candidates, candidate);
    }
    return candidates;
}

static bool has_value(const struct field_list *fields, const char *key, const char *value)
{
    g_autoptr(GPtrArray) values = field_texts(fields, key);
    return g_ptr_array_find_with_equal_func(values, value, g_str_equal, NULL);
}

static void take_identity(const struct record *record, void *identity)
{
    *(struct field_list **)identity = field_list_create(record);
}

static bool is_in_family(const char *path, const struct selector *selector)
{
    struct field_list *identity = NULL;
    g_autofree char *pid = g_strdup_printf("%" PRIu64, selector->pid);
    if (!trace_read_first_record(path, take_identity, &identity))
        return false;
    /* A test that asks about itself need not read the children of all that came before. */
    struct cudatrace_header header;
    bool is_over = selector->scope && trace_read_header(path, &header, NULL) &&
                   header.ending == CUDATRACE_ENDING_EXIT && kill((pid_t)selector->pid, 0) == 0;
    bool is_in_scope = !is_over || !field_bytes(identity, "scope") ||
                       has_value(identity, "scope", selector->scope);
    bool is_in = has_value(identity, "pid", pid) ||
                 (is_in_scope &&
                  (has_value(identity, "parent", pid) || has_value(identity, "ancestor", pid)));
    field_list_destroy(identity);
    return is_in;
}

static const char *latest_run(const GPtrArray *candidates, const struct selector *selector)
{
    const struct candidate *latest = NULL;
    FOR_EACH(const struct candidate *, candidate, candidates) {
        if (!candidate->error &&
            (!latest || candidate->header.start_unix_ns > latest->header.start_unix_ns) &&
            (!selector->pid || is_in_family(candidate->path, selector)))
            latest = candidate;
    }
    return latest ? latest->header.run : NULL;
}

/* An unreadable file shows its run only in its name. */
static bool belongs_to(const struct candidate *candidate, const char *run)
{
    if (!candidate->error)
        return strcmp(candidate->header.run, run) == 0;
    char stem[sizeof candidate->header.run];
    trace_file_stem(run, stem, sizeof stem);
    const char *name = path_file_name(candidate->path);
    return g_str_has_prefix(name, stem) && name[strlen(stem)] == '.';
}

/* "torchrun-ADDRESS-PORT+" for one node's part of a job, and with `has_node` its "NODE+" too. */
static char *job_prefix(const char *run, bool has_node)
{
    const char *end = has_node ? strrchr(run, RUN_PART_SEPARATOR) : strchr(run, RUN_PART_SEPARATOR);
    return end && g_str_has_prefix(run, RUN_PART_PREFIX) ? g_strndup(run, (gsize)(end + 1 - run))
                                                         : NULL;
}

static uint64_t time_between(const struct candidate *a, const struct candidate *b)
{
    return MAX(a->header.start_unix_ns, b->header.start_unix_ns) -
           MIN(a->header.start_unix_ns, b->header.start_unix_ns);
}

/* The run itself, and each other node's run that started nearest to it. The caller frees it. */
static GPtrArray *parts_of_job(const GPtrArray *candidates, const char *run)
{
    GPtrArray *runs = g_ptr_array_new();
    g_autofree char *job = job_prefix(run, false);
    g_autoptr(GHashTable) nearest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const struct candidate *own = NULL;
    FOR_EACH(const struct candidate *, candidate, candidates) {
        if (job && !candidate->error && belongs_to(candidate, run) &&
            (!own || candidate->header.start_unix_ns < own->header.start_unix_ns))
            own = candidate;
    }
    FOR_EACH(struct candidate *, candidate, candidates) {
        if (!own || candidate->error || !g_str_has_prefix(candidate->header.run, job) ||
            time_between(candidate, own) > LONGEST_START_NS)
            continue;
        g_autofree char *node = job_prefix(candidate->header.run, true);
        const struct candidate *best = g_hash_table_lookup(nearest, node);
        if (!best || time_between(candidate, own) < time_between(best, own))
            g_hash_table_insert(nearest, g_steal_pointer(&node), candidate);
    }
    g_ptr_array_add(runs, (void *)run);
    g_autoptr(GList) parts = g_hash_table_get_values(nearest);
    for (const GList *part = parts; part; part = part->next)
        g_ptr_array_add(runs, ((struct candidate *)part->data)->header.run);
    return runs;
}

static bool belongs_to_any(const struct candidate *candidate, const GPtrArray *runs)
{
    FOR_EACH(const char *, run, runs) {
        if (belongs_to(candidate, run))
            return true;
    }
    return false;
}

static void fail_with_no_trace(const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_suffix(name, ".gz") && is_pack(path)) {
            FAIL(error, "no trace in %s, but there is a pack; give its name: %s", folder, path);
            return;
        }
    }
    FAIL(error,
         "no trace in %s\n"
         "A program that never touches CUDA leaves none, and neither does one that dies before "
         "main.\n"
         "To tell which it was, use: cudatrace run -- PROGRAM, or: cudatrace deps PROGRAM",
         folder);
}

static bool add_folder(struct selection *selection, const char *folder,
                       const struct selector *selector, GError **error)
{
    const char *wanted = selector->run;
    g_autoptr(GPtrArray) candidates = list_folder(folder, error);
    if (!candidates)
        return false;
    const char *run = wanted ? wanted : latest_run(candidates, selector);
    g_autoptr(GPtrArray) runs = run ? parts_of_job(candidates, run) : g_ptr_array_new();
    const struct candidate *newest = NULL;
    g_autoptr(GHashTable) others = g_hash_table_new(g_str_hash, g_str_equal);
    guint count_before = selection->paths->len;
    FOR_EACH(const struct candidate *, candidate, candidates) {
        if (!newest || candidate->modified_ns > newest->modified_ns)
            newest = candidate;
        if (belongs_to_any(candidate, runs) && candidate->error)
            g_ptr_array_add(selection->skipped, g_strdup(candidate->error->message));
        else if (belongs_to_any(candidate, runs))
            g_ptr_array_add(selection->paths, g_strdup(candidate->path));
        else if (!wanted && !selector->pid && !candidate->error)
            selection->other_runs += g_hash_table_add(others, (void *)candidate->header.run);
    }
    if (selector->pid)
        return true;
    /* Reporting an older run in place of an unreadable latest one would mislead. */
    if (!wanted && newest && newest->error && !belongs_to_any(newest, runs))
        g_propagate_error(error, g_error_copy(newest->error));
    else if (selection->paths->len > count_before)
        return true;
    else if (wanted)
        FAIL(error, "no trace of the run %s in %s", wanted, folder);
    else
        fail_with_no_trace(folder, error);
    return false;
}

/* A launcher's file has what its processes' reports need, but is none of them. */
static bool keep_family(struct selection *selection, const struct selector *selector,
                        GError **error)
{
    bool has_process = false;
    g_ptr_array_set_size(selection->skipped, 0);
    for (guint i = selection->paths->len; i-- > 0;) {
        struct cudatrace_header header;
        if (!trace_read_header(selection->paths->pdata[i], &header, error))
            return false;
        if (header.role != CUDATRACE_ROLE_PROCESS)
            continue;
        if (is_in_family(selection->paths->pdata[i], selector))
            has_process = true;
        else
            g_ptr_array_remove_index(selection->paths, i);
    }
    if (!has_process)
        FAIL(error, "no trace of the process %" PRIu64 "; one that never touches CUDA leaves none",
             selector->pid);
    return has_process;
}

static bool add_arguments(struct selection *selection, char *const *arguments,
                          const struct selector *selector, GError **error)
{
    if (!arguments || !*arguments) {
        if (g_file_test(default_trace_folder(), G_FILE_TEST_EXISTS))
            return add_folder(selection, default_trace_folder(), selector, error);
        fail_with_no_trace(default_trace_folder(), error);
        return false;
    }
    for (; *arguments; arguments++) {
        bool is_added = true;
        if (g_str_equal(*arguments, "-")) {
            FAIL(error, "a trace or a pack is not read from standard input; save it to a file");
            return false;
        }
        if (g_file_test(*arguments, G_FILE_TEST_IS_DIR))
            is_added = add_folder(selection, *arguments, selector, error);
        else if (is_pack(*arguments))
            is_added = pack_open(*arguments, selection->paths, selection->skipped, error);
        else
            g_ptr_array_add(selection->paths, g_strdup(*arguments));
        if (!is_added)
            return false;
    }
    return true;
}

bool selection_init(struct selection *selection, char *const *arguments,
                    const struct selector *selector, GError **error)
{
    *selection = (struct selection){LIST_OWNING(g_free), LIST_OWNING(g_free), 0};
    return add_arguments(selection, arguments, selector, error) &&
           (!selector->pid || keep_family(selection, selector, error));
}

void selection_deinit(struct selection *selection)
{
    g_ptr_array_unref(selection->paths);
    g_ptr_array_unref(selection->skipped);
}

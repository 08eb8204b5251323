#include "trace/selection.h"

#include <sys/stat.h>

#include "cuda/library_names.h"
#include "support/error.h"
#include "support/lists.h"
#include "trace/reader.h"
#include "trace/record_builder.h"
#include "trace/variables.h"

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

static const char *latest_run(const GPtrArray *candidates)
{
    const struct candidate *latest = NULL;
    FOR_EACH(const struct candidate *, candidate, candidates) {
        if (!candidate->error &&
            (!latest || candidate->header.start_unix_ns > latest->header.start_unix_ns))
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

static void fail_with_no_trace(const char *folder, GError **error)
{
    FAIL(error,
         "no trace in %s\n"
         "A program that never touches CUDA leaves none, and neither does one that dies before "
         "main.\n"
         "To tell which it was, use: cudatrace run -- PROGRAM, or: cudatrace deps PROGRAM",
         folder);
}

static bool add_folder(struct selection *selection, const char *folder, const char *wanted,
                       GError **error)
{
    g_autoptr(GPtrArray) candidates = list_folder(folder, error);
    if (!candidates)
        return false;
    const char *run = wanted ? wanted : latest_run(candidates);
    const struct candidate *newest = NULL;
    g_autoptr(GHashTable) others = g_hash_table_new(g_str_hash, g_str_equal);
    guint count_before = selection->paths->len;
    FOR_EACH(const struct candidate *, candidate, candidates) {
        if (!newest || candidate->modified_ns > newest->modified_ns)
            newest = candidate;
        if (run && belongs_to(candidate, run) && candidate->error)
            g_ptr_array_add(selection->skipped, g_strdup(candidate->error->message));
        else if (run && belongs_to(candidate, run))
            g_ptr_array_add(selection->paths, g_strdup(candidate->path));
        else if (!wanted && !candidate->error)
            selection->other_runs += g_hash_table_add(others, (void *)candidate->header.run);
    }
    /* Reporting an older run in place of an unreadable latest one would mislead. */
    if (!wanted && newest && newest->error && !(run && belongs_to(newest, run)))
        g_propagate_error(error, g_error_copy(newest->error));
    else if (selection->paths->len > count_before)
        return true;
    else if (wanted)
        FAIL(error, "no trace of the run %s in %s", wanted, folder);
    else
        fail_with_no_trace(folder, error);
    return false;
}

bool selection_init(struct selection *selection, char *const *arguments, const char *run,
                    GError **error)
{
    *selection = (struct selection){LIST_OWNING(g_free), LIST_OWNING(g_free), 0};
    if (!arguments || !*arguments) {
        if (g_file_test(default_trace_folder(), G_FILE_TEST_EXISTS))
            return add_folder(selection, default_trace_folder(), run, error);
        fail_with_no_trace(default_trace_folder(), error);
        return false;
    }
    for (; *arguments; arguments++) {
        if (!g_file_test(*arguments, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(selection->paths, g_strdup(*arguments));
        else if (!add_folder(selection, *arguments, run, error))
            return false;
    }
    return true;
}

void selection_deinit(struct selection *selection)
{
    g_ptr_array_unref(selection->paths);
    g_ptr_array_unref(selection->skipped);
}

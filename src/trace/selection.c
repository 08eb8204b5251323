#include "trace/selection.h"

#include <inttypes.h>
#include <signal.h>

#include "common/folder.h"
#include "common/path.h"
#include "common/record_builder.h"
#include "common/variables.h"
#include "support/error.h"
#include "support/lists.h"
#include "trace/field_list.h"
#include "trace/pack_reader.h"
#include "trace/reader.h"
#include "trace/runs.h"

/* The traces of a folder, and of its fallback. */
struct listing {
    const char *folder;
    GPtrArray *entries;
    GPtrArray *unreadable; /* of those */
    GPtrArray *runs;
};

const char *default_trace_folder(void)
{
    const char *folder = g_getenv(VARIABLE_DIR);
    return folder && *folder ? folder : DEFAULT_FOLDER;
}

char *fallback_trace_folder(void)
{
    if (!g_str_equal(default_trace_folder(), DEFAULT_FOLDER))
        return NULL;
    /* g_get_current_dir would follow $PWD, and the preload does not. */
    g_autofree char *here = g_file_read_link("/proc/self/cwd", NULL);
    g_autofree char *wanted = g_build_filename(here ?: ".", DEFAULT_FOLDER, NULL);
    char *fallback = g_malloc(PATH_MAX);
    folder_name_fallback(wanted, g_getenv("TMPDIR"), fallback);
    return fallback;
}

static bool has_value(const struct field_list *fields, enum field key, const char *value)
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
    bool is_in_scope = !is_over || !field_bytes(identity, FIELD_scope) ||
                       has_value(identity, FIELD_scope, selector->scope);
    bool is_in = has_value(identity, FIELD_pid, pid) ||
                 (is_in_scope && (has_value(identity, FIELD_parent, pid) ||
                                  has_value(identity, FIELD_ancestor, pid)));
    field_list_destroy(identity);
    return is_in;
}

static const char *run_of_family(const GPtrArray *entries, const struct selector *selector)
{
    const struct trace_entry *latest = NULL;
    FOR_EACH(const struct trace_entry *, entry, entries) {
        if (!entry->error &&
            (!latest || entry->header.start_unix_ns > latest->header.start_unix_ns) &&
            is_in_family(entry->path, selector))
            latest = entry;
    }
    return latest ? latest->header.run : NULL;
}

/* An unreadable file shows its run only in its name. */
static bool is_named_after(const struct trace_entry *entry, const char *run)
{
    char stem[sizeof entry->header.run];
    trace_file_stem(run, stem, sizeof stem);
    const char *name = path_file_name(entry->path);
    return g_str_has_prefix(name, stem) && name[strlen(stem)] == '.';
}

static const struct trace_entry *find_file(const struct run_files *run, const char *path)
{
    FOR_EACH(const struct trace_entry *, entry, run->entries) {
        if (g_str_equal(path_file_name(entry->path), path_file_name(path)))
            return entry;
    }
    return NULL;
}

static bool has_name(const struct run_files *run, const char *name)
{
    FOR_EACH(const struct trace_entry *, entry, run->entries) {
        if (g_str_equal(entry->header.run, name))
            return true;
    }
    return g_str_equal(run->name, name) || g_str_equal(run->full_name, name);
}

/* The launches of the run's launchers but that of `own`, which may be NULL for none. */
static GHashTable *other_launches(const struct run_files *run, const struct trace_entry *own)
{
    GHashTable *launches = g_hash_table_new(NULL, NULL);
    FOR_EACH(const struct trace_entry *, entry, run->entries) {
        if (own && entry != own && entry->header.role == CUDATRACE_ROLE_LAUNCHER)
            g_hash_table_add(launches, GSIZE_TO_POINTER(entry->header.launch));
    }
    return launches;
}

/* Several runs of one name may each claim a file. */
static void skip_once(struct selection *selection, const struct trace_entry *unreadable)
{
    char *reason = unreadable->error->message;
    if (g_hash_table_contains(selection->known_reasons, reason))
        return;
    g_hash_table_add(selection->known_reasons, g_strdup(reason));
    g_ptr_array_add(selection->skipped, g_strdup(reason));
}

static void add_run(struct selection *selection, const struct listing *listing,
                    const struct run_files *run, const struct trace_entry *own)
{
    g_autoptr(GHashTable) left_out = other_launches(run, own);
    FOR_EACH(const struct trace_entry *, entry, run->entries) {
        if (!g_hash_table_contains(left_out, GSIZE_TO_POINTER(entry->header.launch)))
            g_ptr_array_add(selection->paths, g_strdup(entry->path));
    }
    FOR_EACH(const struct trace_entry *, entry, listing->unreadable) {
        if (is_named_after(entry, run->name))
            skip_once(selection, entry);
    }
    g_free(selection->name);
    selection->name = g_strdup(run->shares_name ? run->full_name : run->name);
}

/* NULL if the folder has none. The caller frees it. */
static char *find_pack(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_suffix(name, ".gz") && is_pack(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static void fail_with_no_trace(const char *folder, GError **error)
{
    g_autofree char *pack = find_pack(folder)
                                ?: g_str_equal(folder, DEFAULT_FOLDER) ? find_pack(".")
                                                                       : NULL;
    if (pack) {
        FAIL(error, "no trace in %s, but there is a pack; give its name: %s", folder, pack);
        return;
    }
    FAIL(error,
         "no trace in %s\n"
         "A program that never touches CUDA leaves no trace, and neither does a program that dies "
         "before main.\n"
         "To find out which happened, run: cudatrace run -- PROGRAM, or: cudatrace deps PROGRAM",
         folder);
}

static void listing_deinit(struct listing *listing)
{
    g_ptr_array_unref(listing->runs);
    g_ptr_array_unref(listing->unreadable);
    g_ptr_array_unref(listing->entries);
}

/* `folder` is NULL for the default one, which need not exist. Deinitialise either way. */
static bool listing_init(struct listing *listing, const char *folder, GError **error)
{
    *listing = (struct listing){folder ?: default_trace_folder(), LIST_OWNING(trace_entry_destroy),
                                g_ptr_array_new(), NULL};
    g_autofree char *fallback = folder ? NULL : fallback_trace_folder();
    if (fallback && folder_fallback_is_private(fallback))
        runs_list_traces(fallback, listing->entries, NULL);
    bool may_be_missing =
        !folder && (listing->entries->len || !g_file_test(listing->folder, G_FILE_TEST_EXISTS));
    bool is_read =
        runs_list_traces(listing->folder, listing->entries, may_be_missing ? NULL : error);
    /* People give the folder that the program ran in, too. */
    g_autofree char *inner = folder ? g_build_filename(folder, DEFAULT_FOLDER, NULL) : NULL;
    if (inner && is_read && !listing->entries->len)
        runs_list_traces(inner, listing->entries, NULL);
    FOR_EACH(struct trace_entry *, entry, listing->entries) {
        if (entry->error)
            g_ptr_array_add(listing->unreadable, entry);
    }
    listing->runs = runs_sort_out(listing->entries);
    return is_read || may_be_missing;
}

/* Reporting an older run in place of an unreadable latest one would mislead. */
static bool has_readable_latest(const struct listing *listing, GError **error)
{
    const struct run_files *latest = list_last(listing->runs);
    const struct trace_entry *newest = NULL;
    FOR_EACH(const struct trace_entry *, entry, listing->entries)
        newest = !newest || entry->modified_ns > newest->modified_ns ? entry : newest;
    if (newest && newest->error && !(latest && is_named_after(newest, latest->name)))
        g_propagate_error(error, g_error_copy(newest->error));
    else if (!latest)
        fail_with_no_trace(listing->folder, error);
    else
        return true;
    return false;
}

static bool add_latest(struct selection *selection, const struct listing *listing, GError **error)
{
    if (!has_readable_latest(listing, error))
        return false;
    add_run(selection, listing, list_last(listing->runs), NULL);
    for (guint i = 0; i + 1 < listing->runs->len; i++) {
        selection->other_runs++;
        selection->other_troubled_runs += run_files_have_trouble(listing->runs->pdata[i]);
    }
    return true;
}

static bool add_chosen(struct selection *selection, const struct listing *listing,
                       const struct selector *selector, GError **error)
{
    guint count_before = selection->paths->len;
    const char *given = selector->run
                            ?: selector->pid ? run_of_family(listing->entries, selector)
                                             : NULL;
    char name[sizeof(struct cudatrace_header)];
    secrets_copy(name, sizeof name, given ?: "");
    FOR_EACH(const struct run_files *, run, listing->runs) {
        const struct trace_entry *file = selector->file ? find_file(run, selector->file) : NULL;
        if (file || (given && (has_name(run, given) || has_name(run, name))))
            add_run(selection, listing, run, selector->is_own_part ? file : NULL);
    }
    if (selection->paths->len > count_before || selector->pid)
        return true;
    FAIL(error, "no trace of the run %s in %s", selector->run ?: selector->file, listing->folder);
    return false;
}

static bool add_folder(struct selection *selection, const char *folder,
                       const struct selector *selector, GError **error)
{
    struct listing listing;
    bool is_chosen = selector->run || selector->file || selector->pid;
    bool is_added = listing_init(&listing, folder, error) &&
                    (is_chosen ? add_chosen(selection, &listing, selector, error)
                               : add_latest(selection, &listing, error));
    listing_deinit(&listing);
    return is_added;
}

/* A launcher's file has what its processes' reports need, but is none of them. */
static bool keep_family(struct selection *selection, const struct selector *selector,
                        GError **error)
{
    bool has_process = false;
    selection->is_one_family = true;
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
        FAIL(error,
             "no trace of the process %" PRIu64
             "; a process that never touches CUDA leaves no trace",
             selector->pid);
    return has_process;
}

/* A launcher's file has no call, so on its own it would read as a run that never used CUDA. */
static void add_lone_file(struct selection *selection, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *folder =
        g_path_get_dirname(g_file_test(path, G_FILE_TEST_IS_SYMLINK) && real ? real : path);
    struct listing listing;
    listing_init(&listing, folder, NULL);
    FOR_EACH(const struct run_files *, run, listing.runs) {
        const struct trace_entry *own = find_file(run, real ?: path);
        if (own && own->header.role == CUDATRACE_ROLE_LAUNCHER) {
            add_run(selection, &listing, run, own);
        } else if (own) {
            FOR_EACH(const struct trace_entry *, entry, run->entries)
                selection->other_files += entry != own && entry->header.role == own->header.role;
        }
    }
    listing_deinit(&listing);
    if (!selection->paths->len)
        g_ptr_array_add(selection->paths, g_strdup(path));
}

static bool is_launchers_file(const char *path)
{
    struct cudatrace_header header;
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && trace_read_header(path, &header, NULL) &&
           header.role == CUDATRACE_ROLE_LAUNCHER;
}

static bool add_arguments(struct selection *selection, char *const *arguments,
                          const struct selector *selector, GError **error)
{
    if (!arguments || !*arguments)
        return add_folder(selection, NULL, selector, error);
    for (bool is_alone = !arguments[1]; *arguments; arguments++) {
        bool is_added = true;
        if (g_str_equal(*arguments, "-")) {
            FAIL(error, "a trace or a pack cannot be read from standard input; save it to a file");
            return false;
        }
        if (g_file_test(*arguments, G_FILE_TEST_IS_DIR))
            is_added = add_folder(selection, *arguments, selector, error);
        else if (is_pack(*arguments))
            is_added = pack_open(*arguments, selection->paths, selection->skipped, error);
        else if (is_alone && g_file_test(*arguments, G_FILE_TEST_IS_REGULAR))
            add_lone_file(selection, *arguments);
        else
            g_ptr_array_add(selection->paths, g_strdup(*arguments));
        if (!is_added)
            return false;
    }
    return true;
}

static struct selection empty_selection(void)
{
    return (struct selection){.paths = LIST_OWNING(g_free),
                              .skipped = LIST_OWNING(g_free),
                              .known_reasons =
                                  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

bool selection_init(struct selection *selection, char *const *arguments,
                    const struct selector *selector, GError **error)
{
    *selection = empty_selection();
    return add_arguments(selection, arguments, selector, error) &&
           (!selector->pid || keep_family(selection, selector, error));
}

void selection_deinit(struct selection *selection)
{
    g_free(selection->name);
    g_ptr_array_unref(selection->paths);
    g_ptr_array_unref(selection->skipped);
    g_hash_table_unref(selection->known_reasons);
}

static void selection_destroy(struct selection *selection)
{
    selection_deinit(selection);
    g_free(selection);
}

static struct selection *append_selection(GPtrArray *selections)
{
    struct selection empty = empty_selection();
    g_ptr_array_add(selections, g_memdup2(&empty, sizeof empty));
    return list_last(selections);
}

/* An unreadable trace of no known run may be the very crash that is looked for. */
static void add_strays(struct selection *selection, const struct listing *listing, double time)
{
    FOR_EACH(const struct trace_entry *, entry, listing->unreadable) {
        if ((double)entry->modified_ns / 1e9 >= time)
            skip_once(selection, entry);
    }
}

/* The latest is taken in any case, so that there is something to report on. */
static bool append_runs(GPtrArray *selections, const char *folder, double time, GError **error)
{
    struct listing listing;
    bool is_listed = listing_init(&listing, folder, error) &&
                     (listing.runs->len || has_readable_latest(&listing, error));
    FOR_EACH(const struct run_files *, run, listing.runs) {
        if (run == list_last(listing.runs) || run_files_may_reach(run, time))
            add_run(append_selection(selections), &listing, run, NULL);
    }
    if (is_listed)
        add_strays(list_last(selections), &listing, time);
    listing_deinit(&listing);
    return is_listed;
}

static bool append_runs_of_files(GPtrArray *selections, const GPtrArray *entries, GError **error)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    g_autoptr(GPtrArray) runs = runs_sort_out(entries);
    FOR_EACH(const struct run_files *, run, runs)
        add_run(append_selection(selections), &(struct listing){.unreadable = none}, run, NULL);
    FOR_EACH(const struct trace_entry *, entry, entries) {
        if (entry->error && runs->len == 0) {
            g_propagate_error(error, g_error_copy(entry->error));
            return false;
        }
        struct selection *latest = list_last(selections);
        if (entry->error)
            g_ptr_array_add(latest->skipped, g_strdup(entry->error->message));
    }
    return true;
}

GPtrArray *selections_since(char *const *arguments, double time, GError **error)
{
    g_autoptr(GPtrArray) selections = LIST_OWNING(selection_destroy);
    g_autoptr(GPtrArray) files = LIST_OWNING(trace_entry_destroy);
    bool is_added = *arguments || append_runs(selections, NULL, time, error);
    bool is_alone = *arguments && !arguments[1];
    for (; is_added && *arguments; arguments++) {
        if (g_file_test(*arguments, G_FILE_TEST_IS_DIR))
            is_added = append_runs(selections, *arguments, time, error);
        else if (g_str_equal(*arguments, "-") || is_pack(*arguments) ||
                 (is_alone && is_launchers_file(*arguments)))
            is_added = add_arguments(append_selection(selections), (char *[]){*arguments, NULL},
                                     &(struct selector){0}, error);
        else
            g_ptr_array_add(files, trace_entry_create(*arguments));
    }
    return is_added && append_runs_of_files(selections, files, error) ? g_steal_pointer(&selections)
                                                                      : NULL;
}

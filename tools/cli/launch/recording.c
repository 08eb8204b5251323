#include "cli/launch/recording.h"

#include <errno.h>
#include <unistd.h>

#include "cli/launch/inject_option.h"
#include "common/folder.h"
#include "common/folder_limit.h"
#include "common/injection.h"
#include "common/variables.h"
#include "common/volume.h"
#include "support/error.h"

static char *folder;
static char *ring_megabytes;
static char *folder_megabytes;
static char *mode;
static gboolean deletes_clean;
static gboolean prints_failures;
static gboolean skips_cupti;
static gboolean is_quiet;
static gboolean follows_ranges;
static gboolean skips_ranges;
static gboolean hears_tensorrt;
static gboolean skips_tensorrt_log;
static gboolean skips_tensorrt_calls;
static gboolean dumps_core;
static const char *pinpoint;
static char **injections;

/* GLib would take the command's name for the value, unless "--" came between. */
static gboolean set_pinpoint(const char *name, const char *value, void *data, GError **error)
{
    (void)name, (void)data;
    if (value && !g_str_equal(value, "stacks")) {
        FAIL(error, "--pinpoint takes no value but stacks, not \"%s\"; put -- before the command",
             value);
        return FALSE;
    }
    pinpoint = value ? "stacks" : "1";
    return TRUE;
}

const GOptionEntry recording_option_entries[] = {
    {TEXT_OPTION("dir", 'o', &folder)},
    {TEXT_OPTION("ring-mb", 0, &ring_megabytes)},
    {TEXT_OPTION("folder-mb", 0, &folder_megabytes)},
    {FLAG_OPTION("delete-clean", 0, &deletes_clean)},
    {TEXT_OPTION("mode", 0, &mode)},
    {FLAG_OPTION("stderr", 0, &prints_failures)},
    {FLAG_OPTION("no-cupti", 0, &skips_cupti)},
    {CALLBACK_OPTION("pinpoint", 0, set_pinpoint), .flags = G_OPTION_FLAG_OPTIONAL_ARG},
    {FLAG_OPTION("core", 0, &dumps_core)},
    {FLAG_OPTION("nvtx", 0, &follows_ranges)},
    {FLAG_OPTION("no-nvtx", 0, &skips_ranges)},
    {FLAG_OPTION("tensorrt-log", 0, &hears_tensorrt)},
    {FLAG_OPTION("no-tensorrt-log", 0, &skips_tensorrt_log)},
    {FLAG_OPTION("no-tensorrt-calls", 0, &skips_tensorrt_calls)},
    {LIST_OPTION("inject", 0, &injections)},
    {FLAG_OPTION("quiet", 'q', &is_quiet)},
    {0},
};

/* pip install --target drops a wheel's lib folder, but the Python package has a copy. */
static char *preload_path(void)
{
    g_autofree char *path = installed_path("../lib/" PRELOAD_FILE_NAME);
    g_autofree char *copy = installed_path("../cudatrace/lib/" PRELOAD_FILE_NAME);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_test(copy, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&copy);
    return g_steal_pointer(&path);
}

static bool find_preload(struct recording *recording)
{
    g_autofree char *path = preload_path();
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        complain("the library that records, %s, is missing; reinstall cudatrace, or if you moved "
                 "its bin folder, move its lib folder too",
                 path);
        return false;
    }
    if (strpbrk(path, ":;$")) {
        complain("LD_PRELOAD cannot name %s; install cudatrace in a folder whose path has no ':', "
                 "';' or '$'",
                 path);
        return false;
    }
    /* LD_PRELOAD splits at spaces, and LD_LIBRARY_PATH does not. */
    bool has_space = strchr(path, ' ');
    recording->search_path = has_space ? g_path_get_dirname(path) : NULL;
    recording->preload = g_strdup(has_space ? PRELOAD_FILE_NAME : path);
    return true;
}

/* An option, or else the variable that it stands for. */
struct setting {
    const char *variable;
    const char *option;
    const char *value; /* NULL unless the option was given */
};

static bool is_well_formed(const char *source, const char *variable, const char *value)
{
    /* An empty variable counts as unset, but an empty option is a mistake. */
    bool is_empty_option = source != variable && !*value;
    const char *problem = variable_problem(variable, is_empty_option ? "?" : value);
    if (problem)
        complain("%s %s, not \"%.200s\"", source, problem, value);
    return !problem;
}

static const char *value_of(const struct recording *recording, const char *variable)
{
    FOR_EACH(const char *, setting, recording->settings) {
        if (g_str_has_prefix(setting, variable) && setting[strlen(variable)] == '=')
            return setting + strlen(variable) + 1;
    }
    return g_getenv(variable);
}

static long number_of(const struct recording *recording, const char *variable)
{
    return variable_number(variable, value_of(recording, variable), 0);
}

static bool take_options(struct recording *recording)
{
    const struct setting settings[] = {
        {VARIABLE_RING_MB, "--ring-mb", ring_megabytes},
        {VARIABLE_FOLDER_MB, "--folder-mb", folder_megabytes},
        {VARIABLE_DELETE_CLEAN, "--delete-clean", deletes_clean ? "1" : NULL},
        {VARIABLE_MODE, "--mode", mode},
        {VARIABLE_STDERR, "--stderr", prints_failures ? "1" : NULL},
        {VARIABLE_CUPTI, "--no-cupti", skips_cupti ? "0" : NULL},
        {VARIABLE_PINPOINT, "--pinpoint", pinpoint},
        {VARIABLE_CORE, "--core", dumps_core ? "1" : NULL},
        {VARIABLE_NVTX, "--nvtx", follows_ranges ? "1" : NULL},
        {VARIABLE_NVTX, "--no-nvtx", skips_ranges ? "0" : NULL},
        {VARIABLE_TENSORRT_LOG, "--tensorrt-log", hears_tensorrt ? "1" : NULL},
        {VARIABLE_TENSORRT_LOG, "--no-tensorrt-log", skips_tensorrt_log ? "0" : NULL},
        {VARIABLE_TENSORRT_CALLS, "--no-tensorrt-calls", skips_tensorrt_calls ? "0" : NULL},
        {VARIABLE_QUIET, "--quiet", is_quiet ? "1" : NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        const struct setting *setting = &settings[i];
        if (setting->value && !is_well_formed(setting->option, setting->variable, setting->value))
            return false;
        if (setting->value)
            g_ptr_array_add(recording->settings,
                            g_strconcat(setting->variable, "=", setting->value, NULL));
    }
    g_autofree char *requests = injections ? inject_variable(injections) : NULL;
    if (requests)
        g_ptr_array_add(recording->settings, g_strconcat(VARIABLE_INJECT "=", requests, NULL));
    return requests || !injections;
}

static bool check_variables(const struct recording *recording)
{
    for (size_t i = 0; variable_name(i); i++) {
        const char *name = variable_name(i);
        if (!is_well_formed(name, name, value_of(recording, name)))
            return false;
    }
    struct injections parsed = {0};
    const char *problem = injections_parse(&parsed, value_of(recording, VARIABLE_INJECT) ?: "");
    if (problem)
        complain(VARIABLE_INJECT " is malformed: %s", problem);
    return !problem;
}

/* Without making it, since `env` may be asked long before anything runs. Sets errno if not. */
static bool can_record_in(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    const char *existing = g_file_test(path, G_FILE_TEST_EXISTS) ? path : parent;
    struct volume volume = volume_of(existing);
    return access(existing, W_OK | X_OK) == 0 &&
           volume_take(&volume, FOLDER_ALLOWANCE, FOR_FAILURES);
}

static void choose_folder(struct recording *recording)
{
    bool has_option = folder && *folder;
    g_autofree char *fallback = has_option ? NULL : fallback_trace_folder();
    recording->folder = g_canonicalize_filename(has_option ? folder : default_trace_folder(), NULL);
    recording->is_folder_chosen = !fallback;
    /* GLib takes the root for a working folder that has been deleted. */
    g_autofree char *here = realpath(".", NULL);
    int error = fallback && (!here || !can_record_in(recording->folder)) ? errno : 0;
    if (error && folder_create_fallback(fallback) == 0 && can_record_in(fallback)) {
        recording->error_of_default_folder = error;
        g_free(recording->folder);
        recording->folder = g_steal_pointer(&fallback);
    }
    g_ptr_array_insert(recording->settings, 0,
                       g_strconcat(VARIABLE_DIR "=", recording->folder, NULL));
}

bool recording_init(struct recording *recording)
{
    *recording = (struct recording){.settings = LIST_OWNING(g_free)};
    if (!take_options(recording))
        return false;
    choose_folder(recording);
    if (!check_variables(recording))
        return false;
    recording->mode = (unsigned)number_of(recording, VARIABLE_MODE);
    recording->folder_bytes = (size_t)number_of(recording, VARIABLE_FOLDER_MB) << 20;
    recording->deletes_clean = number_of(recording, VARIABLE_DELETE_CLEAN);
    return find_preload(recording);
}

void recording_watch_for_hangs(struct recording *recording)
{
    const char *chosen = value_of(recording, VARIABLE_PINPOINT);
    if (chosen && *chosen)
        return;
    g_ptr_array_add(recording->settings, g_strdup(VARIABLE_PINPOINT "=1"));
    /* Marks would bring ranges with them, and so a variable that the program can see. */
    const char *ranges = value_of(recording, VARIABLE_NVTX);
    if (!ranges || !*ranges)
        g_ptr_array_add(recording->settings, g_strdup(VARIABLE_NVTX "=layers"));
}

void recording_announce(const struct recording *recording)
{
    if (recording->error_of_default_folder)
        complain("cannot write in the working folder: %s; recording to %s",
                 g_strerror(recording->error_of_default_folder), recording->folder);
}

void recording_deinit(struct recording *recording)
{
    g_free(recording->folder);
    g_free(recording->preload);
    g_free(recording->search_path);
    g_ptr_array_unref(recording->settings);
}

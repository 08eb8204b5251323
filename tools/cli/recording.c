#include "recording.h"

#include "inject_option.h"
#include "support/error.h"
#include "trace/record_builder.h"
#include "trace/variables.h"

static char *folder;
static char *ring_megabytes;
static char *folder_megabytes;
static char *mode;
static gboolean deletes_clean;
static gboolean prints_failures;
static gboolean skips_cupti;
static gboolean is_quiet;
static gboolean follows_ranges;
static gboolean hears_tensorrt;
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
    {"dir", 'o', 0, G_OPTION_ARG_FILENAME, &folder, "Write traces to DIR (" VARIABLE_DIR ")",
     "DIR"},
    {"ring-mb", 0, 0, G_OPTION_ARG_FILENAME, &ring_megabytes,
     "Keep N MiB of routine calls a process; the default is " G_STRINGIFY(
         DEFAULT_RING_MB) " (" VARIABLE_RING_MB ")",
     "N"},
    {"folder-mb", 0, 0, G_OPTION_ARG_FILENAME, &folder_megabytes,
     "Keep the folder within N MiB, by deleting its oldest traces (" VARIABLE_FOLDER_MB ")", "N"},
    {"delete-clean", 0, 0, G_OPTION_ARG_NONE, &deletes_clean,
     "Delete the trace after a clean exit (" VARIABLE_DELETE_CLEAN "=1)", NULL},
    {"mode", 0, 0, G_OPTION_ARG_FILENAME, &mode,
     "Give traces this mode; the default is 600 (" VARIABLE_MODE ")", "OCTAL"},
    {"stderr", 0, 0, G_OPTION_ARG_NONE, &prints_failures,
     "Also print failed calls, even with no writable folder (" VARIABLE_STDERR "=1)", NULL},
    {"no-cupti", 0, 0, G_OPTION_ARG_NONE, &skips_cupti,
     "Do not load CUPTI; static runtimes go unseen (" VARIABLE_CUPTI "=0)", NULL},
    {"pinpoint", 0, G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, set_pinpoint,
     "Name the very launch that faults or hangs; =stacks adds its whole stack (" VARIABLE_PINPOINT
     ")",
     "stacks"},
    {"nvtx", 0, 0, G_OPTION_ARG_NONE, &follows_ranges,
     "Name the NVTX range or TensorRT layer of a failure (" VARIABLE_NVTX "=1)", NULL},
    {"tensorrt-log", 0, 0, G_OPTION_ARG_NONE, &hears_tensorrt,
     "Record the errors that TensorRT logs (" VARIABLE_TENSORRT_LOG "=1)", NULL},
    {"inject", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &injections,
     "Make calls fail, as in cudaMalloc:error=2:when=3 (" VARIABLE_INJECT ")",
     "FUNCTION:error=CODE[:when=N]"},
    {"quiet", 'q', 0, G_OPTION_ARG_NONE, &is_quiet,
     "The traced programs print nothing about tracing (" VARIABLE_QUIET "=1)", NULL},
    {0},
};

static bool find_preload(struct recording *recording)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *programs = g_path_get_dirname(program ? program : ".");
    g_autofree char *path = g_canonicalize_filename("../lib/" PRELOAD_FILE_NAME, programs);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        complain("%s is missing; it belongs in the lib folder beside cudatrace's bin folder", path);
        return false;
    }
    if (strpbrk(path, ":;$")) {
        complain("the loader cannot preload %s: move it to a path without ':', ';' or '$'", path);
        return false;
    }
    /* LD_PRELOAD splits at spaces, and LD_LIBRARY_PATH does not. */
    bool has_space = strchr(path, ' ');
    recording->search_path = has_space ? g_path_get_dirname(path) : NULL;
    recording->preload = g_strdup(has_space ? PRELOAD_FILE_NAME : path);
    return true;
}

static bool is_in_range(const char *option, const char *value, unsigned least, unsigned most)
{
    if (!value || g_ascii_string_to_unsigned(value, 10, least, most, NULL, NULL))
        return true;
    complain("%s must be a whole number from %u to %u, not \"%s\"", option, least, most, value);
    return false;
}

bool recording_init(struct recording *recording)
{
    *recording = (struct recording){
        .folder =
            g_canonicalize_filename(folder && *folder ? folder : default_trace_folder(), NULL),
        .settings = LIST_OWNING(g_free),
        .is_folder_chosen =
            (folder && *folder) || !g_str_equal(default_trace_folder(), DEFAULT_FOLDER),
    };
    if (!is_in_range("--ring-mb", ring_megabytes, 1, MAX_RING_MB) ||
        !is_in_range("--folder-mb", folder_megabytes, MIN_FOLDER_MB, MAX_FOLDER_MB))
        return false;
    if (mode && !trace_file_mode(mode)) {
        complain(
            "--mode must let the owner read and write, and nobody execute, as in 640; not \"%s\"",
            mode);
        return false;
    }
    recording->mode = trace_file_mode(mode ?: g_getenv(VARIABLE_MODE));
    guint64 limit = 0;
    const char *limit_text = folder_megabytes ?: g_getenv(VARIABLE_FOLDER_MB);
    g_ascii_string_to_unsigned(limit_text ?: "", 10, 1, MAX_FOLDER_MB, &limit, NULL);
    recording->folder_bytes = limit ? MAX(limit, MIN_FOLDER_MB) << 20 : 0;
    const char *inherited = g_getenv(VARIABLE_DELETE_CLEAN) ?: "";
    recording->deletes_clean = deletes_clean || (*inherited && !g_str_equal(inherited, "0"));
    const char *const settings[][2] = {
        {VARIABLE_DIR, recording->folder},
        {VARIABLE_RING_MB, ring_megabytes},
        {VARIABLE_FOLDER_MB, folder_megabytes},
        {VARIABLE_DELETE_CLEAN, deletes_clean ? "1" : NULL},
        {VARIABLE_MODE, mode},
        {VARIABLE_STDERR, prints_failures ? "1" : NULL},
        {VARIABLE_CUPTI, skips_cupti ? "0" : NULL},
        {VARIABLE_PINPOINT, pinpoint},
        {VARIABLE_NVTX, follows_ranges ? "1" : NULL},
        {VARIABLE_TENSORRT_LOG, hears_tensorrt ? "1" : NULL},
        {VARIABLE_QUIET, is_quiet ? "1" : NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        if (settings[i][1])
            g_ptr_array_add(recording->settings,
                            g_strconcat(settings[i][0], "=", settings[i][1], NULL));
    }
    g_autofree char *requests = injections ? inject_variable(injections) : NULL;
    if (requests)
        g_ptr_array_add(recording->settings, g_strconcat(VARIABLE_INJECT "=", requests, NULL));
    return (requests || !injections) && find_preload(recording);
}

void recording_deinit(struct recording *recording)
{
    g_free(recording->folder);
    g_free(recording->preload);
    g_free(recording->search_path);
    g_ptr_array_unref(recording->settings);
}

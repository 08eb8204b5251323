#include <inttypes.h>
#include <unistd.h>

#include "child.h"
#include "recording.h"
#include "report_output.h"
#include "support/proc.h"
#include "trace/launcher_file.h"
#include "trace/variables.h"

#define MAX_TIME_LIMIT 1e9

static char *name_run(void)
{
    const char *given = g_getenv(VARIABLE_RUN);
    if (given && *given)
        return g_strdup(given);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
    return g_strdup_printf("%s-%08x", stamp, g_random_int());
}

static char **append_to_variable(char **environment, const char *name, const char *entry)
{
    const char *present = g_environ_getenv(environment, name);
    g_autofree char *value =
        present && *present ? g_strconcat(present, ":", entry, NULL) : g_strdup(entry);
    return g_environ_setenv(environment, name, value, TRUE);
}

static char **traced_environment(const struct recording *recording,
                                 const struct launcher_file *file)
{
    char **environment = append_to_variable(g_get_environ(), "LD_PRELOAD", recording->preload);
    if (recording->search_path)
        environment = append_to_variable(environment, "LD_LIBRARY_PATH", recording->search_path);
    FOR_EACH(const char *, setting, recording->settings) {
        g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
    }
    environment = g_environ_setenv(environment, VARIABLE_RUN, file->header.run, TRUE);
    return g_environ_setenv(environment, VARIABLE_LAUNCHER, file->path, TRUE);
}

/* What the loader was given, should the program die before the preload can say. */
static void record_program(struct launcher_file *file, struct record_builder *record,
                           char **command)
{
    static const char *const variables[] = {"LD_LIBRARY_PATH", "PATH",         "CUDA_HOME",
                                            "CUDA_PATH",       "CONDA_PREFIX", "VIRTUAL_ENV"};
    g_auto(GStrv) environment = g_get_environ();
    if (g_str_equal(path_file_name(*command), "env")) {
        fields_add(record, "wrapper=env");
        for (command++; *command && g_ascii_isalpha(**command) && strchr(*command, '=');
             command++) {
            g_auto(GStrv) parts = g_strsplit(*command, "=", 2);
            environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
        }
    }
    g_autofree char *program = *command ? g_find_program_in_path(*command) : NULL;
    if (program)
        fields_add(record, "program=%s", program);
    if (g_environ_getenv(environment, "LD_LIBRARY_PATH"))
        fields_add(record, "library_path=%s", g_environ_getenv(environment, "LD_LIBRARY_PATH"));
    launcher_file_end(file);

    record = launcher_file_begin(file, CUDATRACE_RECORD_ENVIRONMENT);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        if (g_environ_getenv(environment, variables[i]))
            fields_add(record, "%s=%s", variables[i], g_environ_getenv(environment, variables[i]));
    }
    launcher_file_end(file);
}

static void record_command(struct launcher_file *file, pid_t pid, char **command)
{
    struct proc_status status = {0};
    char boot[BOOT_ID_SIZE];
    g_autofree char *folder = g_get_current_dir();
    proc_status(pid, &status);
    proc_boot_id(boot);
    struct record_builder *record = launcher_file_begin(file, CUDATRACE_RECORD_PROCESS);
    fields_add(record, "pid=%d", pid);
    fields_add(record, "started=%" PRIu64, status.start);
    fields_add(record, "boot=%s", boot);
    fields_add(record, "host=%s", g_get_host_name());
    fields_add(record, "writer=%s", CUDATRACE_VERSION);
    fields_add(record, "folder=%s", folder);
    for (char **argument = command; *argument && record->length < record->capacity / 2; argument++)
        fields_add(record, "argument=%.4096s", *argument);
    record_program(file, record, command);
}

static void record_timeout(struct launcher_file *file, const struct child *child)
{
    struct record_builder *record = launcher_file_begin(file, CUDATRACE_RECORD_TIMEOUT);
    fields_add(record, "seconds=%g", child->time_limit);
    fields_add(record, "killed_ticks=%" PRId64, (child->killed_at - file->start_us) * 1000);
    for (guint i = 0; i < child->killed->len; i++)
        fields_add(record, "killed=%d", g_array_index(child->killed, pid_t, i));
    launcher_file_end(file);
}

static void report(struct launcher_file *file, char *folder, struct report_output *output)
{
    struct run *run = load_traces((char *[]){folder, NULL}, file->header.run);
    if (!run)
        return;
    report_output_run(output, run, file);
    run_destroy(run);
}

/* Returns the status to exit with, or 0 and the command's own in `status`. */
static int run_untraced(char **command, const GError *reason, struct child *child, int *status)
{
    complain("%s; the command runs untraced", reason->message);
    int failure = child_start(child, command, environ);
    if (!failure)
        *status = child_wait(child);
    return failure;
}

static int run_traced(char **command, const struct recording *recording, struct launcher_file *file,
                      struct report_output *output, struct child *child, int *status)
{
    g_auto(GStrv) environment = traced_environment(recording, file);
    int failure = child_start(child, command, environment);
    if (failure) {
        unlink(file->path);
        return failure;
    }
    /* From here on, trouble with the trace or the report must not change the exit status. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    record_command(file, child->pid, command);
    *status = child_wait(child);
    if (child->killed->len)
        record_timeout(file, child);
    launcher_file_note_ending(file, *status);
    report(file, recording->folder, output);
    return 0;
}

static int record_and_report(char **command, const struct recording *recording, double time_limit,
                             struct report_output *output)
{
    g_autofree char *name = name_run();
    g_autoptr(GError) error = NULL;
    void (*inherited)(int) = signal(SIGXFSZ, SIG_IGN);
    struct launcher_file *file = launcher_file_create(recording->folder, name, &error);
    signal(SIGXFSZ, inherited);

    int status = 0;
    g_autoptr(GArray) killed = g_array_new(FALSE, FALSE, sizeof(pid_t));
    struct child child = {.time_limit = time_limit, .killed = killed};
    int failure = file ? run_traced(command, recording, file, output, &child, &status)
                       : run_untraced(command, error, &child, &status);
    g_clear_pointer(&child.bystanders, g_hash_table_unref);
    if (killed->len)
        failure = EXIT_TIMED_OUT;
    if (file)
        launcher_file_destroy(file);
    return failure ? failure : child_imitate_ending(status);
}

int command_run(int count, char **arguments)
{
    g_autofree char *timeout = NULL;
    const GOptionEntry entries[] = {
        {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &timeout,
         "Kill the command and its children after this long, and say what they were waiting for",
         "SECONDS"},
        {0},
    };
    const struct usage usage = {
        .operands = "-- COMMAND [ARGUMENT...]",
        .summary = "Records a command and its children, then reports on standard error.\n"
                   "Exits as the command did; or 124 at the time limit, 125 on its own failure, "
                   "126 if the\n"
                   "command cannot be executed, and 127 if it is not found.",
        .entries = {recording_option_entries, entries, report_option_entries},
        .stops_at_operand = true,
    };
    char **command = parse_options(&usage, count, arguments);
    if (command && !*command)
        complain("run needs a command, as in: cudatrace run -- ./app");
    if (!command || !*command)
        return EXIT_OWN_FAILURE;
    char *rest = NULL;
    double time_limit = timeout ? g_ascii_strtod(timeout, &rest) : 0;
    if (timeout && (*rest || !(time_limit > 0 && time_limit <= MAX_TIME_LIMIT))) {
        complain("--timeout must be a number of seconds above 0, not \"%s\"", timeout);
        return EXIT_OWN_FAILURE;
    }
    struct recording recording;
    struct report_output output;
    int status = EXIT_OWN_FAILURE;
    if (recording_init(&recording) && report_output_init(&output, stderr))
        status = record_and_report(command, &recording, time_limit, &output);
    recording_deinit(&recording);
    return status;
}

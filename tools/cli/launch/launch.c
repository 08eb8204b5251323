#include "cli/launch/launch.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/launch/registrar.h"
#include "common/environment.h"
#include "common/folder_limit.h"
#include "common/job.h"
#include "common/path.h"
#include "common/proc.h"
#include "common/programs.h"
#include "common/variables.h"
#include "model/live_stacks.h"
#include "support/text.h"
#include "trace/launcher_file.h"

#define MAX_TIME_LIMIT 1e9
#define MAX_ARGUMENT_BYTES 4096

static char *timeout;

const GOptionEntry launch_option_entries[] = {
    {TEXT_OPTION("timeout", 0, &timeout)},
    {0},
};

static char *name_run(void)
{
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

static const char *registry_of(const struct launch *launch)
{
    return launch->registrar ? registrar_folder(launch->registrar) : "";
}

static char **traced_environment(const struct launch *launch)
{
    const struct recording *recording = &launch->recording;
    const struct launcher_file *file = launch->file;
    char **environment = append_to_variable(g_get_environ(), "LD_PRELOAD", recording->preload);
    if (recording->search_path)
        environment = append_to_variable(environment, "LD_LIBRARY_PATH", recording->search_path);
    FOR_EACH(const char *, setting, recording->settings) {
        g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
    }
    environment = g_environ_setenv(environment, VARIABLE_RUN, file->header.run, TRUE);
    environment = g_environ_setenv(environment, VARIABLE_REGISTRY, registry_of(launch), TRUE);
    return g_environ_setenv(environment, VARIABLE_LAUNCHER, file->path, TRUE);
}

/* Why the loader would leave the preload out, or NULL. */
static const char *obstacle_in(const char *program)
{
    static const char *const reasons[OBSTACLE_COUNT] = {
        [OBSTACLE_STATIC] = "linked statically",
        [OBSTACLE_PRIVILEGED] = "set-uid",
        [OBSTACLE_FOREIGN] = "built for another processor or C library",
    };
    char path[PROGRAM_PATH_SIZE];
    g_strlcpy(path, program, sizeof path);
    return reasons[program_obstacle(path, true)];
}

/* What the loader was given, should the program die before the preload can say. */
static void record_program(struct launcher_file *file, struct record_builder *record,
                           char **command)
{
    g_auto(GStrv) environment = g_get_environ();
    if (*command && g_str_equal(path_file_name(*command), "env")) {
        fields_add(record, FIELD_wrapper, "env");
        for (command++; *command && g_ascii_isalpha(**command) && strchr(*command, '=');
             command++) {
            g_auto(GStrv) parts = g_strsplit(*command, "=", 2);
            environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
        }
    }
    g_autofree char *program = *command ? g_find_program_in_path(*command) : NULL;
    if (program)
        fields_add(record, FIELD_program, "%s", program);
    const char *obstacle = program ? obstacle_in(program) : NULL;
    if (obstacle)
        fields_add(record, FIELD_unpreloadable, "%s", obstacle);
    if (g_environ_getenv(environment, "LD_LIBRARY_PATH"))
        fields_add(record, FIELD_library_path, "%s",
                   g_environ_getenv(environment, "LD_LIBRARY_PATH"));
    launcher_file_end(file);

    record = launcher_file_begin(file, CUDATRACE_RECORD_ENVIRONMENT);
    for (const char *name = NULL; (name = environment_next(IN_LAUNCHER, name));) {
        const char *value = g_environ_getenv(environment, name);
        g_autofree char *variable = value ? g_strconcat(name, "=", value, NULL) : NULL;
        if (variable)
            fields_add_whole(record, variable, SIZE_MAX);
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
    fields_add(record, FIELD_pid, "%d", pid);
    fields_add(record, FIELD_started, "%" PRIu64, status.start);
    fields_add(record, FIELD_boot, "%s", boot);
    fields_add(record, FIELD_host, "%s", g_get_host_name());
    fields_add(record, FIELD_writer, "%s", CUDATRACE_VERSION);
    fields_add(record, FIELD_folder, "%s", folder);
    for (char **argument = command; *argument && record->length < record->capacity / 2; argument++)
        fields_add_at_most(record, FIELD_argument, MAX_ARGUMENT_BYTES, "%s", *argument);
    record_program(file, record, command);
}

static void record_timeout(struct launcher_file *file, const struct child *child)
{
    struct record_builder *record = launcher_file_begin(file, CUDATRACE_RECORD_TIMEOUT);
    fields_add(record, FIELD_seconds, "%g", child->time_limit);
    fields_add(record, FIELD_killed_ticks, "%" PRId64, (child->killed_at - file->start_us) * 1000);
    for (guint i = 0; i < child->killed->len; i++)
        fields_add(record, FIELD_killed, "%d", g_array_index(child->killed, pid_t, i));
    launcher_file_end(file);
}

bool launch_init(struct launch *launch)
{
    char *rest = NULL;
    double limit = timeout ? g_ascii_strtod(timeout, &rest) : 0;
    *launch = (struct launch){
        .child = {.time_limit = limit, .killed = g_array_new(FALSE, FALSE, sizeof(pid_t))},
        .traces = LIST_OWNING(g_free)};
    if (!recording_init(&launch->recording))
        return false;
    if (timeout)
        recording_watch_for_hangs(&launch->recording);
    if (!rest || (!*rest && limit > 0 && limit <= MAX_TIME_LIMIT))
        return true;
    complain("--timeout must be a number of seconds above 0, not \"%s\"", timeout);
    return false;
}

bool launch_prepare(struct launch *launch, char **command)
{
    if (!front_split_off(&launch->child.front, &command))
        return false;
    launch->command = command;
    return true;
}

void launch_deinit(struct launch *launch)
{
    g_strfreev(launch->command);
    g_clear_pointer(&launch->file, launcher_file_destroy);
    g_clear_pointer(&launch->registrar, registrar_destroy);
    g_clear_pointer(&launch->watch, machine_watch_destroy);
    g_ptr_array_unref(launch->traces);
    g_array_unref(launch->child.killed);
    recording_deinit(&launch->recording);
}

/* Returns flags for the header. */
static unsigned choose_name(bool may_join, char name[MAX_RUN_NAME + 1], bool *shares_run)
{
    g_strlcpy(name, may_join ? g_getenv(VARIABLE_RUN) ?: "" : "", MAX_RUN_NAME + 1);
    unsigned flags = may_join && !*name ? job_name(name, MAX_RUN_NAME + 1) : 0;
    *shares_run = *name;
    if (*shares_run)
        return flags;
    g_autofree char *new_name = name_run();
    g_strlcpy(name, new_name, MAX_RUN_NAME + 1);
    return CUDATRACE_NAME_IS_UNIQUE;
}

static void describe_launch(struct launch *launch, unsigned flags)
{
    struct launcher_file *file = launch->file;
    launch->registrar = registrar_create();
    file->header.flags = flags;
    file->header.launch = launch_id(registry_of(launch), file->path);
    job_describe_place(&file->header);
    launcher_file_write_header(file);
    if (launch->recording.mode)
        fchmod(file->descriptor, launch->recording.mode);
}

bool launch_open_trace(struct launch *launch, bool may_join, GError **error)
{
    char name[MAX_RUN_NAME + 1];
    unsigned flags = choose_name(may_join, name, &launch->shares_run);
    /* A command that never touches CUDA leaves this file too. */
    if (launch->recording.folder_bytes)
        folder_make_room(launch->recording.folder, launch->recording.folder_bytes);
    void (*inherited)(int) = signal(SIGXFSZ, SIG_IGN);
    launch->file =
        launcher_file_create(launch->recording.folder, name, CUDATRACE_ROLE_LAUNCHER, error);
    if (launch->file)
        describe_launch(launch, flags);
    signal(SIGXFSZ, inherited);
    return launch->file != NULL;
}

/* So that a reader can tell when some were deleted, or were not copied with this file. */
static void record_trace_count(struct launcher_file *file, unsigned count)
{
    fields_add(launcher_file_begin(file, CUDATRACE_RECORD_TRACES), FIELD_count, "%u", count);
    launcher_file_end(file);
}

static void finish_trace(struct launch *launch)
{
    g_autoptr(GError) error = NULL;
    if (!launcher_file_restore(launch->file, &error))
        complain("the command deleted the trace %s, and it cannot be restored: %s; use --dir to "
                 "record in a folder that the command does not touch",
                 launch->file->path, error->message);
    if (launch->registrar)
        registrar_finish(launch->registrar, launch->file, launch->traces);
    else
        launcher_file_note_gap(launch->file, "children-unfollowed",
                               "no temporary folder on a local disk or in memory could be written");
    g_clear_pointer(&launch->registrar, registrar_destroy);
    record_trace_count(launch->file, launch->traces->len);
    launcher_file_note_ending(launch->file, launch->status);
}

/* A descendant may have chosen another folder. */
static void add_missing(struct selection *selection, const GPtrArray *paths)
{
    g_autoptr(GHashTable) present = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    FOR_EACH(const char *, path, selection->paths)
        g_hash_table_add(present, realpath(path, NULL) ?: strdup(path));
    FOR_EACH(const char *, path, paths) {
        if (g_hash_table_add(present, realpath(path, NULL) ?: strdup(path)))
            g_ptr_array_add(selection->paths, g_strdup(path));
    }
}

static struct run *load_run(const struct launch *launch)
{
    g_autoptr(GError) error = NULL;
    struct selection selection;
    struct run *run = NULL;
    const struct selector selector = {.file = launch->file->path,
                                      .is_own_part = launch->shares_run};
    if (selection_init(&selection, (char *[]){launch->recording.folder, NULL}, &selector, &error)) {
        add_missing(&selection, launch->traces);
        run = load_selection(&selection);
    } else {
        complain("%s", error->message);
    }
    selection_deinit(&selection);
    return run;
}

/* Reading a run takes the stacks of its live processes. */
static void store_live_stacks(void *data)
{
    const struct launch *launch = data;
    struct run *run = load_run(launch);
    if (run)
        live_stacks_store(run->processes, launch->file);
    run_destroy(run);
}

int launch_command(struct launch *launch)
{
    char **command = launch->command;
    struct launcher_file *file = launch->file;
    g_auto(GStrv) environment = file ? traced_environment(launch) : g_get_environ();
    launch->child.core_folder = launch->registrar ? registry_of(launch) : NULL;
    launch->child.before_killing = file ? store_live_stacks : NULL;
    launch->child.data = launch;
    launch->watch = file ? machine_watch_create() : NULL;
    int failure = child_start(&launch->child, command, environment);
    if (failure && file)
        unlink(file->path);
    if (failure)
        return failure;
    /* From here on, trouble with the trace or the report must not change the exit status. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (file) {
        record_command(file, launch->child.pid, command);
        machine_watch_start(launch->watch);
        launch->child.helper = machine_watch_helper(launch->watch);
    }
    if (launch->registrar)
        registrar_start(launch->registrar, launch->watch);
    launch->status = child_wait(&launch->child, file ? file->descriptor : -1);
    if (file && launch->child.killed->len)
        record_timeout(file, &launch->child);
    if (file)
        finish_trace(launch);
    if (launch->child.is_abandoned)
        _exit(EXIT_OWN_FAILURE);
    front_release(&launch->child.front);
    return 0;
}

struct run *launch_load_run(const struct launch *launch)
{
    struct run *run = load_run(launch);
    if (run)
        machine_watch_finish(launch->watch, run, launch->file);
    return run;
}

/* A trace in another folder is there because a descendant asked for it. */
static void delete_files(const struct launch *launch, const GPtrArray *processes)
{
    FOR_EACH(const struct process *, process, processes) {
        if (paths_share_folder(process->path, launch->file->path))
            unlink(process->path);
    }
}

void launch_delete_traces(const struct launch *launch, const struct run *run)
{
    FOR_EACH(const struct process *, launcher, run->launchers) {
        if (launcher->outcome != OUTCOME_SUCCEEDED)
            return;
    }
    FOR_EACH(const struct process *, process, run->processes) {
        if (process->outcome == OUTCOME_RUNNING ||
            (launch->shares_run && process->header.flags & CUDATRACE_HAS_TROUBLE))
            return;
    }
    delete_files(launch, run->processes);
    delete_files(launch, run->launchers);
}

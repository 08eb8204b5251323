/* Any of this may run in a child of vfork, so it takes no lock and allocates on the stack. It may
 * also run on a signal handler's small stack, so it calls no printf. */
#include "exports/children.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/handover.h"
#include "base/macros.h"
#include "base/real_functions.h"
#include "base/sandbox.h"
#include "base/shell_command.h"
#include "common/joined_text.h"
#include "common/programs.h"
#include "common/variables.h"
#include "exports/lifecycle.h"
#include "store/launcher.h"

enum way {
    BY_EXEC,
    BY_DESCRIPTOR,
    BY_SYSTEM_CALL,
    BY_SPAWN,
    BY_SYSTEM,
    BY_POPEN,
};

struct start {
    enum way way;
    bool searches_path;
    int folder; /* that `path` is relative to; with an empty path, the program itself */
    const char *path;
    char *const *arguments;
    char *const *environment;
    bool has_environment; /* among its own arguments */
    int flags;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
    const char *command;
    const char *mode;

    pid_t child;
    FILE *stream;
};

/* Another preload may stand in front of only the function that the program called. */
static int call_exec(const struct start *start, char *const *environment)
{
    if (!start->has_environment && environment == start->environment)
        return (start->searches_path ? real_functions.execvp
                                     : real_functions.execv)(start->path, start->arguments);
    return (start->searches_path ? real_functions.execvpe : real_functions.execve)(
        start->path, start->arguments, environment);
}

static int call_kernel(const struct start *start, char *const *environment)
{
    const long arguments[7] = {start->folder, (long)start->path, (long)start->arguments,
                               (long)environment, start->flags};
    return (int)(start->flags == NO_FLAGS ? plain_system_call(SYS_execve, arguments + 1)
                                          : plain_system_call(SYS_execveat, arguments));
}

static int call_real(struct start *start, char *const *environment, const char *command)
{
    switch (start->way) {
    case BY_EXEC:
        return call_exec(start, environment);
    case BY_DESCRIPTOR:
        return real_functions.fexecve(start->folder, start->arguments, environment);
    case BY_SYSTEM_CALL:
        return call_kernel(start, environment);
    case BY_SPAWN:
        return (start->searches_path ? real_functions.posix_spawnp : real_functions.posix_spawn)(
            &start->child, start->path, start->actions, start->attributes, start->arguments,
            environment);
    case BY_SYSTEM:
        return real_functions.system(command);
    default:
        start->stream = real_functions.popen(command, start->mode);
        return 0;
    }
}

static void report_shell(const struct start *start, enum obstacle obstacle)
{
    if (launcher_is_listening())
        launcher_report_obstacle(launcher_expect_obstacle(), 0, obstacle, start->path);
}

static int call_with(struct start *start, const struct handover *handover)
{
    if (handover->count == 0)
        return call_real(start, start->environment, start->command);
    if (start->command) {
        char *command = shell_command_with(handover, start->command);
        if (!command)
            report_shell(start, OBSTACLE_NOT_FOLLOWED);
        int result = call_real(start, NULL, command ?: start->command);
        KEEP_ERRNO;
        free(command);
        return result;
    }
    size_t count = 0;
    while (start->environment && start->environment[count])
        count++;
    char *merged[count + handover->count + 1];
    handover_merge(handover, start->environment, merged);
    return call_real(start, merged, NULL);
}

static enum obstacle find_obstacle(const struct start *start, char path[PROGRAM_PATH_SIZE])
{
    KEEP_ERRNO;
    struct joined_text text = joined_text_start(path, PROGRAM_PATH_SIZE, "");
    if (start->folder != AT_FDCWD && *start->path != '/') {
        joined_text_add(&text, "/proc/self/fd/");
        joined_text_add_number(&text, start->folder);
        joined_text_add(&text, *start->path ? "/" : "");
    }
    joined_text_add(&text, start->path);
    const char *follows = handover_find(start->environment, VARIABLE_FOLLOW);
    if (!variable_number(VARIABLE_FOLLOW, follows, true) &&
        !(handover_has_preload(start->environment) &&
          handover_find(start->environment, VARIABLE_REGISTRY)))
        return OBSTACLE_NOT_FOLLOWED;
    if (!sandbox_allows(NEED_OPENING))
        return OBSTACLE_SANDBOX;
    if (start->searches_path && !strchr(start->path, '/') &&
        !program_find(start->path, handover_find(environ, "PATH"), path))
        return NO_OBSTACLE;
    enum obstacle obstacle = program_obstacle(path, sandbox_allows(NEED_EXTRAS));
    if (obstacle || (access(handover_preload(), R_OK) == 0 && launcher_is_within_reach()))
        return obstacle;
    return OBSTACLE_OUT_OF_REACH;
}

static int call_and_report(struct start *start, const struct handover *handover,
                           enum obstacle obstacle, const char *path)
{
    if (start->command) {
        report_shell(start, obstacle);
        return call_with(start, handover);
    }
    uint32_t order = launcher_expect_obstacle();
    if (start->way == BY_SPAWN) {
        int error = call_with(start, handover);
        if (!error)
            launcher_report_obstacle(order, start->child, obstacle, path);
        return error;
    }
    pid_t pid = sandbox_allows(NEED_RECORDING) ? getpid() : 0;
    launcher_report_obstacle(order, pid, obstacle, path);
    int result = call_with(start, handover);
    launcher_retract_obstacle(pid);
    return result;
}

/* Apart, so that its buffers burden no stack that has no need of them. */
__attribute__((noinline)) static int call_with_handover(struct start *start)
{
    char path[PROGRAM_PATH_SIZE];
    char text[handover_text_size(start->environment)];
    struct handover handover = {.text = text, .text_end = text + sizeof text};
    enum obstacle obstacle = launcher_is_listening() ? find_obstacle(start, path) : NO_OBSTACLE;
    if (launcher_is_listening() && !obstacle)
        handover_add_tracing(&handover, start->environment);
    if (sandbox_forbidden() && (handover.count || handover_has_preload(start->environment)))
        handover_add_sandbox(&handover, sandbox_forbidden());
    return obstacle ? call_and_report(start, &handover, obstacle, path)
                    : call_with(start, &handover);
}

static int start_program(struct start *start)
{
    lifecycle_start();
    if (start->way < BY_SPAWN)
        lifecycle_expect_unseen_exit();
    if (!start->path || (!launcher_is_listening() && !sandbox_forbidden()))
        return call_real(start, start->environment, start->command);
    return call_with_handover(start);
}

static int exec(const char *path, bool searches_path, char *const *arguments)
{
    return start_program(
        &(struct start){BY_EXEC, searches_path, AT_FDCWD, path, arguments, .environment = environ});
}

static int exec_with(const char *path, bool searches_path, char *const *arguments,
                     char *const *environment)
{
    return start_program(&(struct start){BY_EXEC, searches_path, AT_FDCWD, path, arguments,
                                         environment, .has_environment = true});
}

int children_exec_at(int folder, const char *path, char *const *arguments, char *const *environment,
                     int flags)
{
    return start_program(&(struct start){BY_SYSTEM_CALL, false, folder, path, arguments,
                                         environment, .flags = flags});
}

EXPORTED int execve(const char *path, char *const *argv, char *const *envp)
{
    return exec_with(path, false, argv, envp);
}

EXPORTED int execv(const char *path, char *const *argv)
{
    return exec(path, false, argv);
}

EXPORTED int execvpe(const char *file, char *const *argv, char *const *envp)
{
    return exec_with(file, true, argv, envp);
}

EXPORTED int execvp(const char *file, char *const *argv)
{
    return exec(file, true, argv);
}

EXPORTED int fexecve(int fd, char *const *argv, char *const *envp)
{
    return start_program(&(struct start){BY_DESCRIPTOR, false, fd, "", argv, .environment = envp});
}

EXPORTED int execveat(int fd, const char *path, char *const *argv, char *const *envp, int flags)
{
    return children_exec_at(fd, path, argv, envp, flags);
}

static int exec_listed(const char *path, bool searches_path, bool has_environment,
                       const char *first, va_list rest)
{
    va_list counted;
    size_t count = 0;
    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return has_environment ? exec_with(path, searches_path, arguments, va_arg(rest, char **))
                           : exec(path, searches_path, arguments);
}

#define EXEC_WITH_LIST(name, path, searches_path, has_environment) \
    EXPORTED int name(const char *path, const char *arg, ...) \
    { \
        va_list rest; \
        va_start(rest, arg); \
        int result = exec_listed(path, searches_path, has_environment, arg, rest); \
        va_end(rest); \
        return result; \
    }

EXEC_WITH_LIST(execl, path, false, false)
EXEC_WITH_LIST(execle, path, false, true)
EXEC_WITH_LIST(execlp, file, true, false)

static int spawn(pid_t *child, struct start start)
{
    int error = start_program(&start);
    if (!error && child)
        *child = start.child;
    return error;
}

EXPORTED int posix_spawn(pid_t *pid, const char *path,
                         const posix_spawn_file_actions_t *file_actions,
                         const posix_spawnattr_t *attrp, char *const *argv, char *const *envp)
{
    return spawn(pid, (struct start){BY_SPAWN, false, AT_FDCWD, path, argv, envp,
                                     .actions = file_actions, .attributes = attrp});
}

EXPORTED int posix_spawnp(pid_t *pid, const char *file,
                          const posix_spawn_file_actions_t *file_actions,
                          const posix_spawnattr_t *attrp, char *const *argv, char *const *envp)
{
    return spawn(pid, (struct start){BY_SPAWN, true, AT_FDCWD, file, argv, envp,
                                     .actions = file_actions, .attributes = attrp});
}

/* A NULL command only asks whether there is a shell. */
static struct start shell_start(enum way way, const char *command, const char *mode)
{
    return (struct start){way,  false,   AT_FDCWD,           command ? SHELL_PATH : NULL,
                          NULL, environ, .command = command, .mode = mode};
}

EXPORTED int system(const char *command)
{
    struct start start = shell_start(BY_SYSTEM, command, NULL);
    return start_program(&start);
}

EXPORTED FILE *popen(const char *command, const char *modes)
{
    struct start start = shell_start(BY_POPEN, command, modes);
    start_program(&start);
    return start.stream;
}

#include "cli/launch/child.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/base/command.h"
#include "cli/launch/cores.h"
#include "cli/launch/descendants.h"
#include "cli/launch/relay.h"
#include "cli/launch/start_advice.h"
#include "common/folder_limit.h"

#define MILLISECONDS_BETWEEN_NEWS (SECONDS_WITHOUT_NEWS * 1000 / 3)

/* GLib's spawning would reset signals and descriptors that the command is meant to inherit. */
int child_start(struct child *child, char **command, char **environment)
{
    /* A launcher that dies must not take its workers out of the limit's reach. */
    if (child->time_limit > 0)
        prctl(PR_SET_CHILD_SUBREAPER, 1);

    int errors[2];
    signals_init(&child->signals, &child->front);
    if (pipe2(errors, O_CLOEXEC) != 0 || (child->pid = fork()) < 0) {
        complain("cannot start %s: %s", command[0], g_strerror(errno));
        return EXIT_OWN_FAILURE;
    }
    if (child->pid == 0) {
        signal(SIGCHLD, child->front.original_child_handler);
        sigprocmask(SIG_SETMASK, &child->front.original_mask, NULL);
        if (child->relay)
            relay_connect(child->relay);
        execvpe(command[0], command, environment);
        _exit(write(errors[1], &errno, sizeof errno) > 0 ? EXIT_NOT_FOUND : EXIT_OWN_FAILURE);
    }
    close(errors[1]);
    int error = 0;
    bool has_failed = read(errors[0], &error, sizeof error) > 0;
    close(errors[0]);
    if (!has_failed)
        return 0;
    waitpid(child->pid, NULL, 0);
    g_autofree char *advice = start_advice(command[0], error);
    complain("cannot run %s: %s", command[0], advice);
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

/* With a time limit, orphans become this process's children too. */
static bool has_ended(struct child *child, int *status)
{
    pid_t ended = 0;
    while ((ended = waitpid(-1, status, WNOHANG)) > 0 && ended != child->pid) {
        if (ended == child->helper)
            child->helper = 0;
    }
    return ended != 0;
}

int child_wait(struct child *child, int file)
{
    int status = 0;
    if (child->relay)
        relay_start(child->relay);
    gint64 deadline = g_get_monotonic_time() + (gint64)(child->time_limit * G_USEC_PER_SEC);
    while (!has_ended(child, &status)) {
        bool has_deadline = child->time_limit > 0 && !child->killed_at;
        gint64 left = has_deadline ? deadline - g_get_monotonic_time() : G_MAXINT;
        if (left <= 0) {
            if (child->before_killing)
                child->before_killing(child->data);
            if (child->core_folder)
                cores_request(child->core_folder);
            child->killed_at = g_get_monotonic_time();
            descendants_kill(child->helper, child->killed);
        } else if (!signals_pass_on(&child->signals, child->pid,
                                    (int)MIN(left / 1000 + 1, MILLISECONDS_BETWEEN_NEWS))) {
            child->is_abandoned = true;
            g_autoptr(GArray) killed = g_array_new(FALSE, FALSE, sizeof(pid_t));
            descendants_kill(child->helper, killed);
            kill(child->pid, SIGKILL);
            waitpid(child->pid, &status, 0);
            break;
        }
        futimens(file, NULL);
    }
    signals_deinit(&child->signals);
    return status;
}

#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"
#include "descendants.h"
#include "relay.h"
#include "trace/folder.h"

static const int forwarded[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

/* GLib's spawning would reset signals and descriptors that the command is meant to inherit. */
int child_start(struct child *child, char **command, char **environment)
{
    sigemptyset(&child->awaited);
    sigaddset(&child->awaited, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(forwarded); i++)
        sigaddset(&child->awaited, forwarded[i]);
    sigprocmask(SIG_BLOCK, &child->awaited, &child->previous_mask);
    /* With SIGCHLD ignored, the kernel would throw the child's status away. */
    void (*inherited)(int) = signal(SIGCHLD, SIG_DFL);

    /* A launcher that dies must not take its workers out of the limit's reach. */
    if (child->time_limit > 0) {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        child->bystanders = descendants_list();
    }

    int errors[2];
    if (pipe2(errors, O_CLOEXEC) != 0 || (child->pid = fork()) < 0) {
        complain("cannot start %s: %s", command[0], g_strerror(errno));
        return EXIT_OWN_FAILURE;
    }
    if (child->pid == 0) {
        signal(SIGCHLD, inherited);
        sigprocmask(SIG_SETMASK, &child->previous_mask, NULL);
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
    complain("cannot run %s: %s", command[0], g_strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

/* Returns 0 once the deadline has passed. */
static int await_signal(const struct child *child, gint64 deadline, siginfo_t *info)
{
    if (child->time_limit <= 0 || child->killed_at)
        deadline = G_MAXINT64;
    gint64 left =
        MIN(deadline - g_get_monotonic_time(), SECONDS_WITHOUT_NEWS / 3 * (gint64)G_USEC_PER_SEC);
    struct timespec patience = {left / G_USEC_PER_SEC, left % G_USEC_PER_SEC * 1000};
    return left > 0 ? sigtimedwait(&child->awaited, info, &patience) : 0;
}

/* With a time limit, orphans become this process's children too. */
static bool has_ended(const struct child *child, int *status)
{
    pid_t ended = 0;
    while ((ended = waitpid(child->time_limit > 0 ? -1 : child->pid, status, WNOHANG)) > 0 &&
           ended != child->pid)
        continue;
    return ended != 0;
}

int child_wait(struct child *child, int file)
{
    int status = 0;
    if (child->relay)
        relay_start(child->relay);
    gint64 deadline = g_get_monotonic_time() + (gint64)(child->time_limit * G_USEC_PER_SEC);
    while (!has_ended(child, &status)) {
        siginfo_t info = {0};
        int number = await_signal(child, deadline, &info);
        futimens(file, NULL);
        if (number == 0) {
            child->killed_at = g_get_monotonic_time();
            descendants_kill(child->bystanders, child->killed);
        }
        /* A terminal sends its keys to the whole group, so the child has those already. */
        bool is_from_keyboard =
            info.si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
        if (number > 0 && number != SIGCHLD && !is_from_keyboard)
            kill(child->pid, number);
    }
    /* What was meant for the child must not cost the report. */
    while (sigtimedwait(&child->awaited, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &child->previous_mask, NULL);
    return status;
}

int child_imitate_ending(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    /* A core dump of ours would replace the command's. */
    prctl(PR_SET_DUMPABLE, 0);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, WTERMSIG(status));
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"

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

    int errors[2];
    if (pipe2(errors, O_CLOEXEC) != 0 || (child->pid = fork()) < 0) {
        complain("cannot start %s: %s", command[0], g_strerror(errno));
        return EXIT_OWN_FAILURE;
    }
    if (child->pid == 0) {
        signal(SIGCHLD, inherited);
        sigprocmask(SIG_SETMASK, &child->previous_mask, NULL);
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

int child_wait(struct child *child)
{
    int status = 0;
    while (waitpid(child->pid, &status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(&child->awaited, &info);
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

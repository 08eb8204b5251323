#include "background.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

/* Linux has these since 5.9, and they are the same on both processors. */
#define CLOSE_RANGE_CALL 436
#define CLOSE_RANGE_WITH_OWN_TABLE 2

static void *repeat(void *data)
{
    const struct chore *chore = data;
    pthread_setname_np(pthread_self(), "cudatrace");
    /* A descriptor table of its own, so that the program cannot reuse a number that is in use here.
     */
    syscall(CLOSE_RANGE_CALL, 0, ~0U, CLOSE_RANGE_WITH_OWN_TABLE);
    for (;;) {
        nanosleep(&chore->period, NULL);
        chore->run();
    }
    return NULL;
}

bool background_start(const struct chore *chore)
{
    sigset_t all;
    sigset_t previous;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool has_started = pthread_create(&thread, NULL, repeat, (void *)chore) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (has_started)
        pthread_detach(thread);
    return has_started;
}

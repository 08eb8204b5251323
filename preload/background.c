#include "background.h"

#include <pthread.h>
#include <signal.h>

static void *repeat(void *data)
{
    const struct chore *chore = data;
    pthread_setname_np(pthread_self(), "cudatrace");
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

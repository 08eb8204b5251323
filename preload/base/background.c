#include "base/background.h"

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/guard.h"
#include "base/sandbox.h"

#define MAX_CHORES 3

#define CLOSE_RANGE_WITH_OWN_TABLE 2 /* since Linux 5.9 */

struct worker {
    const struct chore *chore;
    pthread_t thread;
    bool is_running;
    bool is_sandboxed;
};

static struct background {
    pthread_mutex_t mutex;
    struct worker workers[MAX_CHORES];
    unsigned holders;
    uint32_t should_end;
    bool is_stopped_for_good;
} background = {.mutex = PTHREAD_MUTEX_INITIALIZER};

/* The generation in which this thread became a holder, or 0. */
static __thread uint32_t held_in;

static void *repeat(void *data)
{
    const struct worker *worker = data;
    const struct chore *chore = worker->chore;
    if (!worker->is_sandboxed) {
        pthread_setname_np(pthread_self(), "cudatrace");
        /* A table of its own, so that the program cannot reuse a descriptor that is in use here. */
        syscall(CLOSE_RANGE_CALL, 0, ~0U, CLOSE_RANGE_WITH_OWN_TABLE);
    }
    while (!__atomic_load_n(&background.should_end, __ATOMIC_ACQUIRE)) {
        syscall(SYS_futex, &background.should_end, FUTEX_WAIT_PRIVATE, 0, &chore->period, NULL, 0);
        chore->run();
    }
    return NULL;
}

/* Asking opens a file, so a new thread that asked would take a descriptor from under the program.
 */
static bool is_sandboxed(void)
{
    LOCKED;
    return sandbox_is_present();
}

static void start_workers(void)
{
    if (!background.holders || background.is_stopped_for_good || !sandbox_allows(NEED_THREADS))
        return;
    for (struct worker *worker = background.workers; worker < background.workers + MAX_CHORES;
         worker++) {
        if (!worker->chore || worker->is_running)
            continue;
        worker->is_sandboxed = is_sandboxed();
        sigset_t all;
        sigset_t previous;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &previous);
        worker->is_running = pthread_create(&worker->thread, NULL, repeat, worker) == 0;
        pthread_sigmask(SIG_SETMASK, &previous, NULL);
    }
}

static void end_workers(void)
{
    int cancellation = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    __atomic_store_n(&background.should_end, 1, __ATOMIC_RELEASE);
    for (size_t i = 0; i < MAX_CHORES; i++) {
        if (!background.workers[i].is_running)
            continue;
        syscall(SYS_futex, &background.should_end, FUTEX_WAKE_PRIVATE, MAX_CHORES, NULL, NULL, 0);
        pthread_join(background.workers[i].thread, NULL);
        background.workers[i].is_running = false;
    }
    background.should_end = 0;
    pthread_setcancelstate(cancellation, NULL);
}

bool background_add(const struct chore *chore)
{
    pthread_mutex_lock(&background.mutex);
    struct worker *worker = background.workers;
    while (worker->chore && worker->chore != chore)
        worker++;
    worker->chore = chore;
    start_workers();
    bool is_running = worker->is_running;
    pthread_mutex_unlock(&background.mutex);
    return is_running;
}

void background_hold(void)
{
    if (held_in == guard_generation())
        return;
    held_in = guard_generation();
    pthread_mutex_lock(&background.mutex);
    if (background.holders++ == 0)
        start_workers();
    pthread_mutex_unlock(&background.mutex);
}

void background_release(void)
{
    if (held_in != guard_generation())
        return;
    held_in = 0;
    pthread_mutex_lock(&background.mutex);
    if (--background.holders == 0)
        end_workers();
    pthread_mutex_unlock(&background.mutex);
}

void background_stop_for_good(void)
{
    guard_generation();
    pthread_mutex_lock(&background.mutex);
    background.is_stopped_for_good = true;
    end_workers();
    pthread_mutex_unlock(&background.mutex);
}

void background_reset(void)
{
    background = (struct background){.mutex = PTHREAD_MUTEX_INITIALIZER};
}

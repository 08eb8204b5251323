/* What a service does to a tracer in its long life. */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fakes/echo/echo.h"
#include "programs/echo/one_kernel.h"
#include "programs/echo/scenario.h"

#define TOO_MANY_THREADS 2048

static long amount(void)
{
    return strtol(operand, NULL, 10);
}

static int print_peak_memory(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return printf("%ld\n", usage.ru_maxrss / 1024) < 0;
}

static void *fail_for_ever(void *returned)
{
    for (;;) {
        launch(1);
        if (launch(TOO_MANY_THREADS) != 0)
            __atomic_add_fetch((long *)returned, 1, __ATOMIC_SEQ_CST);
    }
    return NULL;
}

/* Kills a busy child after so many microseconds, and prints how many failures it had been given. */
static int killed(void)
{
    long *returned =
        mmap(NULL, sizeof *returned, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    if (child == 0) {
        pthread_t other;
        start();
        pthread_create(&other, NULL, fail_for_ever, returned);
        fail_for_ever(returned);
    }
    usleep((useconds_t)amount());
    kill(child, SIGKILL);
    wait(NULL);
    return printf("%d %ld\n", child, *returned) < 0;
}

static int many_calls(void)
{
    void *context = NULL;
    start();
    launch(TOO_MANY_THREADS);
    for (long left = amount() / 2; left > 0; left--) {
        launch(1);
        cuCtxGetCurrent(&context);
    }
    launch(TOO_MANY_THREADS + 1);
    return print_peak_memory();
}

/* No two name the same kernel. */
static int many_failures(void)
{
    static char names[1000001];
    start();
    launch(TOO_MANY_THREADS);
    for (long left = amount(); left > 0; left--)
        cuLaunchKernel(names + left, 1, 1, 1, 1500, 1, 1, 0, NULL, NULL, NULL);
    launch(TOO_MANY_THREADS + 1);
    return print_peak_memory();
}

/* More sites than can be kept, between two runs of healthy calls. The operand is the second's. */
static int fails_midway(void)
{
    static char names[1100];
    start();
    for (int i = 0; i < 100000; i++)
        launch(1);
    for (size_t i = 0; i < sizeof names; i++)
        cuLaunchKernel(names + i, 1, 1, 1, 1500, 1, 1, 0, NULL, NULL, NULL);
    for (long left = amount(); left > 0; left--)
        launch(1);
    return 0;
}

static void *launch_once(void *unused)
{
    launch(1);
    return unused;
}

static int many_threads(void)
{
    start();
    launch(TOO_MANY_THREADS);
    for (long left = amount(); left > 0; left--) {
        pthread_t thread;
        pthread_create(&thread, NULL, launch_once, NULL);
        pthread_join(thread, NULL);
    }
    launch(TOO_MANY_THREADS + 1);
    return print_peak_memory();
}

static int many_loads(void)
{
    start();
    launch(TOO_MANY_THREADS);
    for (long left = amount(); left > 0; left--) {
        int device = 0;
        void *runtime = dlopen(getenv("RUNTIME"), RTLD_NOW);
        ((__typeof__(cudaGetDevice) *)dlsym(runtime, "cudaGetDevice"))(&device);
        dlclose(runtime);
    }
    launch(TOO_MANY_THREADS + 1);
    return print_peak_memory();
}

static void *launch_for_ever(void *unused)
{
    for (;;)
        launch(1);
    return unused;
}

static pid_t spawn(int way)
{
    char *const words[] = {"enduring", "one_failure", NULL};
    pid_t child = 0;
    if (way == 0 && (child = fork()) == 0)
        _exit(launch(TOO_MANY_THREADS) == 0);
    // NOLINTNEXTLINE(*insecureAPI.vfork): that is what is tested
    if (way == 1 && (child = vfork()) == 0) {
        execv("/proc/self/exe", words);
        _exit(1);
    }
    if (way == 2)
        posix_spawn(&child, "/proc/self/exe", NULL, NULL, words, environ);
    return child;
}

static int children_under_load(void)
{
    pthread_t threads[3];
    int troubles = 0;
    start();
    for (size_t i = 0; i < LENGTH(threads); i++)
        pthread_create(&threads[i], NULL, launch_for_ever, NULL);
    for (int i = 0; i < 60; i++) {
        int status = 1;
        waitpid(spawn(i % 3), &status, 0);
        troubles += status != 0;
    }
    return printf("%d\n", troubles) < 0;
}

static int one_failure(void)
{
    start();
    return launch(TOO_MANY_THREADS) == 0;
}

static int cleans_up_late(void)
{
    start();
    return cuModuleUnload(kernel) != STATUS_UNLOADING;
}

static volatile sig_atomic_t handled;
static volatile sig_atomic_t wrong_results;

static void call_in_handler(int signal)
{
    (void)signal;
    wrong_results += launch(1) != 0 || launch(TOO_MANY_THREADS) == 0;
    handled++;
}

static int signal_handlers(void)
{
    start();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = call_in_handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (long i = 0; handled < 500; i++)
        wrong_results += (launch(i % 50 ? 1 : TOO_MANY_THREADS) == 0) != (i % 50 != 0);
    return printf("%d\n", wrong_results) < 0;
}

static void *fail_first(void *unused)
{
    printf("%d\n", one_failure());
    return unused;
}

/* The trace is opened on it too. */
static int small_stack(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    return pthread_create(&thread, &attributes, fail_first, NULL) || pthread_join(thread, NULL);
}

static void fail_in_callback(void *unused)
{
    (void)unused;
    printf("%d\n", launch(TOO_MANY_THREADS));
}

static void be_cancelled(void *unused)
{
    (void)unused;
    pthread_cancel(pthread_self());
    /* With cancellation pending, which none of the preload's own work may act on. */
    int result = launch(TOO_MANY_THREADS);
    wrong_results += result == 0;
    handled++;
    pthread_testcancel();
}

static void *call_back(void *callback)
{
    cuLaunchHostFunc(NULL, (void (*)(void *))callback, NULL);
    return NULL;
}

static int callbacks(void)
{
    pthread_t thread;
    void *result = NULL;
    start();
    pthread_create(&thread, NULL, call_back, (void *)fail_in_callback);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, call_back, (void *)be_cancelled);
    pthread_join(thread, &result);
    return printf("%d %d %d\n", handled, wrong_results, result == PTHREAD_CANCELED) < 0;
}

__attribute__((constructor)) static void call_before_main(void)
{
    if (getenv("OUTSIDE_MAIN"))
        printf("%d\n", one_failure());
}

__attribute__((destructor)) static void call_after_main(void)
{
    if (getenv("OUTSIDE_MAIN"))
        printf("%d\n", launch(TOO_MANY_THREADS + 1));
}

/* Each line of input is a number of launches, or "bad"; each is answered. */
static int fails_and_faults(void)
{
    many_failures();
    setenv("STANDIN_FAULTS", "1", 1);
    return cuCtxSynchronize() != 0;
}

static void wait_and_publish(void *unused)
{
    (void)unused;
    usleep(1200000);
    ((void (*)(void))dlsym(RTLD_DEFAULT, "cudatrace_python_publish"))();
}

static int waits_and_dies(void)
{
    start();
    cuLaunchHostFunc(NULL, wait_and_publish, NULL);
    return raise(SIGKILL);
}

static int on_demand(void)
{
    char line[32];
    start();
    while (fgets(line, sizeof line, stdin)) {
        if (*line == 'b')
            launch(TOO_MANY_THREADS);
        for (long left = strtol(line, NULL, 10); left > 0; left--)
            launch(1);
        puts("done");
    }
    return 0;
}

int main(int count, char **words)
{
    static const struct scenario scenarios[] = {
        SCENARIO(killed),
        SCENARIO(many_calls),
        SCENARIO(many_failures),
        SCENARIO(fails_midway),
        SCENARIO(many_threads),
        SCENARIO(many_loads),
        SCENARIO(children_under_load),
        SCENARIO(one_failure),
        SCENARIO(signal_handlers),
        SCENARIO(small_stack),
        SCENARIO(callbacks),
        SCENARIO(on_demand),
        SCENARIO(cleans_up_late),
        SCENARIO(fails_and_faults),
        SCENARIO(waits_and_dies),
    };
    return count > 1 ? run_scenario(scenarios, LENGTH(scenarios), words) : 0;
}

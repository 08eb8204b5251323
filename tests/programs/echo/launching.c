/* Launches through a runtime, static or shared, after so many others that CUPTI may have stopped
 * reporting them. It prints how many were reported. */
#include <pthread.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "fakes/echo/echo.h"
#include "fakes/echo/engine.h"
#include "programs/echo/scenario.h"

#define MANY 1000
#define THREADS 8

static char kernels[3];
static const char *const kernel_names[] = {"_Z4fillPf", "_Z5scalePf", "_Z7unbuiltPf"};
enum {
    FILL,
    SCALE,
    UNBUILT
};

static void launch_at(const void *kernel, unsigned threads)
{
    cudaLaunchKernel(kernel, (struct dim3){3, 2, 1}, (struct dim3){threads, 1, 1}, NULL, 16, NULL);
}

/* As <<<>>> does. */
static void launch(int kernel, unsigned threads)
{
    static const void *handles[LENGTH(kernels)];
    if (!handles[kernel])
        handles[kernel] = standin_find_kernel(&kernels[kernel]);
    launch_at(handles[kernel], threads);
}

static void warm_up(void)
{
    for (int i = 0; i < MANY; i++)
        launch(FILL, 32);
}

static int healthy(void)
{
    warm_up();
    return cudaGetLastError();
}

static int unchecked(void)
{
    warm_up();
    launch(FILL, 2048);
    return 0;
}

static int read_by_another(void)
{
    launch(SCALE, 32);
    warm_up();
    launch(FILL, 2048);
    launch(FILL, 32);
    launch(SCALE, 32);
    return cudaGetLastError() != 0;
}

/* The operand is how many launches come first. */
static int tunes(void)
{
    for (long i = strtol(operand, NULL, 10); i > 0; i--)
        launch(FILL, 32);
    unsigned threads = 2048;
    do {
        launch(FILL, threads);
        threads /= 2;
    } while (cudaGetLastError() != 0);
    return 0;
}

static int tunes_per_thread(void)
{
    const void *kernel = standin_find_kernel(&kernels[SCALE]);
    warm_up();
    unsigned threads = 2048;
    do {
        cudaLaunchKernel_ptsz(kernel, (struct dim3){1, 1, 1}, (struct dim3){threads, 1, 1}, NULL, 0,
                              NULL);
        threads /= 2;
    } while (cudaGetLastError() != 0);
    return 0;
}

static void *launch_once(void *unused)
{
    launch(FILL, 32);
    return unused;
}

/* The operand is LAUNCHES,STATUS,FUNCTION: after so many, the function fails once. */
static void launch_until_failure_is_due(void)
{
    char *rest = NULL;
    for (long i = strtol(operand, &rest, 10); i > 0; i--)
        launch(FILL, 32);
    int status = (int)strtol(rest + 1, &rest, 10);
    standin_fail_once(rest + 1, status);
}

static int starts_thread(void)
{
    launch_until_failure_is_due();
    pthread_t thread;
    pthread_create(&thread, NULL, launch_once, NULL);
    return pthread_join(thread, NULL);
}

static int loses_chosen_device(void)
{
    cudaSetDevice(0);
    launch_until_failure_is_due();
    cuCtxSetCurrent(NULL);
    launch(FILL, 32);
    return 0;
}

static int forks(void)
{
    warm_up();
    if (fork() == 0) {
        standin_fail_once("cuCtxGetCurrent", STATUS_NOT_INITIALIZED);
        launch(FILL, 32);
        exit(0);
    }
    return wait(NULL) < 0;
}

static int fails_early_and_late(void)
{
    for (int i = 0; i < 2; i++) {
        launch(FILL, 2048);
        warm_up();
    }
    return 0;
}

/* With an operand, as <<<>>> launches it. */
static int lacks_code(void)
{
    warm_up();
    if (operand)
        launch(UNBUILT, 32);
    else
        launch_at(&kernels[UNBUILT], 32);
    return 0;
}

/* The operand is the entry that it ends with. */
static int launches_from_table(void)
{
    const void *const table[] = {&kernels[SCALE], NULL};
    warm_up();
    launch_at(table[0], 32);
    warm_up();
    launch_at(table[*operand == '1'], 32);
    return 0;
}

/* With an operand, it launches the kernel in the end. */
static int probes_for_code(void)
{
    warm_up();
    standin_find_kernel(&kernels[UNBUILT]);
    warm_up();
    if (operand)
        launch(UNBUILT, 32);
    return 0;
}

/* The operand is the library. */
static int beside_launch_by_address(void)
{
    warm_up();
    CALL(operand, engine_launch_by_address)();
    warm_up();
    return 0;
}

static int asks_for_newer_function(void)
{
    void *function = NULL;
    cuGetProcAddress("cuMemAlloc", &function, 13000, 0);
    launch(FILL, 32);
    cuGetProcAddress("cuMemAlloc", &function, 13000, 0);
    return unchecked();
}

static int beside_idle_runtime(void)
{
    CALL("libnewer_engine.so", engine_prepare)();
    warm_up();
    CALL("libnewer_engine.so", engine_launch_badly)();
    int status = CALL("libnewer_engine.so", engine_check)() != 0;
    warm_up();
    return status;
}

static void leave_thread(void)
{
    pthread_exit(NULL);
}

static void launch_calling(void (*function)(void))
{
    cudaLaunchKernel(&kernels[FILL], (struct dim3){1, 1, 1}, (struct dim3){1, 1, 1}, NULL,
                     STANDIN_CALLS_BACK, (void *)function);
}

static void dawdle(void)
{
    usleep(100000);
}

static int dawdles(void)
{
    char name[2];
    warm_up();
    launch_calling(dawdle);
    return cuDeviceGetName(name, sizeof name, 0) + cuDeviceGetName(name, sizeof name, 0);
}

static ucontext_t scheduler;
static ucontext_t fiber;

static void yield(void)
{
    swapcontext(&fiber, &scheduler);
}

static void launch_and_yield(void)
{
    warm_up();
    launch_calling(yield);
}

static void *resume(void *unused)
{
    swapcontext(&scheduler, &fiber);
    return unused;
}

/* A launch begins on this thread and ends on another. */
static int changes_thread(void)
{
    static char stack[1 << 20];
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &scheduler;
    makecontext(&fiber, launch_and_yield, 0);
    resume(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, resume, NULL);
    return pthread_join(thread, NULL);
}

static void abort_in_cleanup(void *unused)
{
    (void)unused;
    abort();
}

/* pthread_exit unwinds the stack, as an exception would. */
static int unwinds_and_aborts(void)
{
    warm_up();
    pthread_cleanup_push(abort_in_cleanup, NULL);
    launch_calling(operand ? abort : leave_thread);
    pthread_cleanup_pop(0);
    return 0;
}

static int calls_driver(void)
{
    warm_up();
    cuLaunchKernel("fill", 1, 1, 1, 2048, 1, 1, 0, NULL, NULL, NULL);
    return 1;
}

static int beside_old_runtime(void)
{
    warm_up();
    for (int i = 0; i < MANY; i++)
        CALL("libstatic_engine.so", engine_execute)();
    CALL("libstatic_engine.so", engine_launch_badly)();
    return 0;
}

/* Each search for a kernel turns the reports on again, while others are launching. */
static void *launch_and_search(void *unused)
{
    void *kernel = NULL;
    for (int i = 0; i < 20; i++) {
        warm_up();
        cuLibraryGetKernel(&kernel, kernels, kernel_names[SCALE]);
    }
    return unused;
}

static int threads(void)
{
    pthread_t all[THREADS];
    warm_up();
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&all[i], NULL, launch_and_search, NULL);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
    return 0;
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(healthy),
        SCENARIO(unchecked),
        SCENARIO(read_by_another),
        SCENARIO(tunes),
        SCENARIO(tunes_per_thread),
        SCENARIO(starts_thread),
        SCENARIO(loses_chosen_device),
        SCENARIO(forks),
        SCENARIO(changes_thread),
        SCENARIO(fails_early_and_late),
        SCENARIO(lacks_code),
        SCENARIO(launches_from_table),
        SCENARIO(beside_launch_by_address),
        SCENARIO(calls_driver),
        SCENARIO(beside_old_runtime),
        SCENARIO(threads),
        SCENARIO(dawdles),
        SCENARIO(probes_for_code),
        SCENARIO(asks_for_newer_function),
        SCENARIO(beside_idle_runtime),
        SCENARIO(unwinds_and_aborts),
    };
    for (size_t i = 0; i < LENGTH(kernels); i++)
        register_kernel(&kernels[i], kernel_names[i]);
    int status = count > 1 ? run_scenario(scenarios, LENGTH(scenarios), arguments) : 99;
    printf("%d\n", standin_launches_reported());
    return status;
}

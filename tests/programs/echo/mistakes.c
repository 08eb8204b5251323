/* Mistakes to diagnose, and their near misses. Most exit with the status that the operand gives. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fakes/echo/echo.h"
#include "fakes/echo/engine.h"
#include "fakes/echo/fft.h"
#include "programs/echo/scenario.h"

#define STATIC_ENGINE "libstatic_engine.so"

static int given_status(void)
{
    if (operand && strcmp(operand, "abort") == 0)
        abort();
    return operand ? (int)strtol(operand, NULL, 10) : 0;
}

static char kernels[3];
static const char *const kernel_names[] = {"_Z9blur_rowsPf", "bounded", "picky\033[2J\377"};
enum {
    BLUR,
    BOUNDED,
    PICKY
};

static void launch(int kernel, unsigned blocks, unsigned threads, size_t shared)
{
    cudaLaunchKernel(&kernels[kernel], (struct dim3){blocks, 1, 1}, (struct dim3){threads, 1, 1},
                     NULL, shared, NULL);
}

static int story(void)
{
    launch(BLUR, 1, 2048, 0);
    return engine_execute() != 0;
}

static int launches_twice(void)
{
    launch(BLUR, 1, 32, 0);
    launch(BLUR, 1, 32, 0);
    return 0;
}

static int story_with_two_runtimes(void)
{
    dlopen("libother_engine.so", RTLD_NOW | RTLD_DEEPBIND);
    launch(BLUR, 1, 2048, 0);
    return CALL("libother_engine.so", engine_execute)() != 0;
}

static int story_after_many_checks(void)
{
    for (int i = 0; i < 100; i++) {
        launch(BLUR, 1, 2048, 0);
        if ((i == 50 ? engine_execute() : cudaGetLastError()) == 0)
            return 2;
    }
    return 0;
}

static int checked_by_helper(void)
{
    launch(BLUR, 1, 2048, 0);
    return engine_check() != 0;
}

static int replaced_error(void)
{
    launch(BLUR, 1, 2048, 0);
    cudaFuncGetAttributes(NULL, NULL);
    return engine_execute() != 0;
}

static float weights[5];

/* The operand is the count and the offset. With a count alone, the source is null. */
static int copies_to_symbol(void)
{
    float values[8] = {0};
    char *rest = NULL;
    size_t count = strtoul(operand, &rest, 10);
    size_t offset = *rest ? strtoul(rest + 1, NULL, 10) : 0;
    return cudaMemcpyToSymbol(weights, *rest ? values : NULL, count, offset, 1) != 0;
}

static int different_mistakes(void)
{
    for (unsigned i = 0; i < 3; i++)
        launch(BOUNDED, i, 128, i == 2 ? 50000 : 0);
    return 0;
}

static int bad_kernel_arguments(void)
{
    launch(PICKY, 1, 1, 0);
    return 0;
}

static int vendor_tries_launch(void)
{
    const char *library = getenv("ENGINE") ? getenv("ENGINE") : "libnvinfer.so.10";
    CALL(library, engine_launch_badly)();
    CALL(library, engine_check)();
    return given_status();
}

static int static_story(void)
{
    CALL(operand ?: STATIC_ENGINE, engine_launch_badly)();
    return CALL(operand ?: STATIC_ENGINE, engine_execute)() != 0;
}

/* The operand has a letter for each call. At m the kernel is missing. The others fail unaided: f is
 * another function, s has another status, and a is alike. */
static int transforms(void)
{
    __auto_type complex_transform = CALL("libcufft.so.12", cufftExecC2C);
    int status = 0;
    for (const char *step = operand; *step; step++) {
        if (*step == 'f')
            status = CALL("libcufft.so.12", cufftExecR2C)(1, NULL, NULL);
        else
            status = complex_transform(*step == 'm' ? 1 : -1, NULL, NULL, *step == 's' ? 5 : 6);
    }
    return status != 0;
}

static void count_call(void *data, uint32_t domain, uint32_t id,
                       const struct cupti_callback_data *call)
{
    (void)data, (void)domain, (void)id;
    if (call->site == CUPTI_SITE_ENTER)
        printf("the profiler sees %s\n", call->function_name);
}

static int profiler(void)
{
    void *subscriber = NULL;
    int (*enable)(uint32_t, void *, uint32_t, uint32_t) =
        function_of("libcupti.so.13", "cuptiEnableCallback");
    if (strcmp(operand, "late") == 0)
        CALL(STATIC_ENGINE, engine_execute)();
    printf("subscribed: %d\n",
           CALL("libcupti.so.13", cuptiSubscribe)(&subscriber, count_call, NULL));
    enable(1, subscriber, CUPTI_DOMAIN_RUNTIME, CALLBACK_LAUNCH);
    enable(0, subscriber, CUPTI_DOMAIN_RUNTIME, CALLBACK_GET_LAST_ERROR);
    return CALL(STATIC_ENGINE, engine_execute)();
}

static void *probe(void *unused)
{
    cudaFuncGetAttributes(NULL, NULL);
    return unused;
}

static int leaves_probe_error(void)
{
    probe(NULL);
    engine_execute();
    return given_status();
}

static int peeks_at_probe_error(void)
{
    probe(NULL);
    cudaPeekAtLastError();
    return engine_execute() != 0;
}

static int clears_probe_error(void)
{
    probe(NULL);
    cudaGetLastError();
    engine_execute();
    return given_status();
}

static int probes_on_other_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, probe, NULL);
    pthread_join(thread, NULL);
    return engine_execute();
}

static int discards_probe_error(void)
{
    probe(NULL);
    cudaSetDevice(0);
    engine_check();
    return engine_execute();
}

static int only_probes(void)
{
    cudaSetDevice(0);
    probe(NULL);
    return given_status();
}

static int allocates(void)
{
    void *memory = NULL;
    cudaMalloc(&memory, 64);
    return given_status();
}

static int allocates_too_much(void)
{
    void *memory = NULL;
    cudaMalloc(&memory, 2 * STANDIN_MEMORY);
    return given_status();
}

static int retries_allocation(void)
{
    void *memory = NULL;
    for (size_t size = 8 * STANDIN_MEMORY; cudaMalloc(&memory, size); size /= 2)
        cudaGetLastError();
    engine_execute();
    return given_status();
}

static int ignores_allocation(void)
{
    void *memory = NULL;
    cudaMalloc(&memory, 2 * STANDIN_MEMORY);
    if (operand)
        cudaGetLastError();
    return cudaMalloc(&memory, 64);
}

static int allocate(size_t size)
{
    void *memory = NULL;
    return cudaMalloc(&memory, size);
}

static int allocates_through_helper(void)
{
    int result = allocate(2 * STANDIN_MEMORY);
    allocate(16);
    return result != 0;
}

static int dismisses_worker(void)
{
    if (fork() == 0) {
        allocate(2 * STANDIN_MEMORY);
        cudaGetLastError();
        raise(SIGTERM);
    }
    wait(NULL);
    return given_status();
}

static int loses_copy(void)
{
    cuMemcpyHtoD_v2(0, "data", 4);
    return allocates();
}

static int cleans_up_late(void)
{
    void *memory = NULL;
    cudaMalloc(&memory, 64);
    cuModuleUnload(&memory);
    return given_status();
}

static int crashes_in_call(void)
{
    cuInit(0);
    return cuMemAlloc_v2((uint64_t *)8, 64);
}

static int bad_ordinal(void)
{
    cudaSetDevice(3);
    cudaGetLastError();
    return operand ? given_status() : engine_execute();
}

static int counts_devices(void)
{
    int device = 0;
    cuInit(0);
    for (int ordinal = 0; cuDeviceGet(&device, ordinal) == 0; ordinal++)
        continue;
    return given_status();
}

static int hides_devices_late(void)
{
    setenv("CUDA_VISIBLE_DEVICES", "7", 1);
    return allocates();
}

static int helper_without_gpu(void)
{
    if (fork() == 0)
        return hides_devices_late();
    wait(NULL);
    return engine_execute();
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(story),
        SCENARIO(launches_twice),
        SCENARIO(story_with_two_runtimes),
        SCENARIO(story_after_many_checks),
        SCENARIO(checked_by_helper),
        SCENARIO(replaced_error),
        SCENARIO(copies_to_symbol),
        SCENARIO(different_mistakes),
        SCENARIO(bad_kernel_arguments),
        SCENARIO(vendor_tries_launch),
        SCENARIO(static_story),
        SCENARIO(transforms),
        SCENARIO(profiler),
        SCENARIO(leaves_probe_error),
        SCENARIO(peeks_at_probe_error),
        SCENARIO(clears_probe_error),
        SCENARIO(probes_on_other_thread),
        SCENARIO(discards_probe_error),
        SCENARIO(only_probes),
        SCENARIO(allocates),
        SCENARIO(allocates_too_much),
        SCENARIO(retries_allocation),
        SCENARIO(ignores_allocation),
        SCENARIO(allocates_through_helper),
        SCENARIO(dismisses_worker),
        SCENARIO(loses_copy),
        SCENARIO(cleans_up_late),
        SCENARIO(crashes_in_call),
        SCENARIO(bad_ordinal),
        SCENARIO(counts_devices),
        SCENARIO(hides_devices_late),
        SCENARIO(helper_without_gpu),
    };
    for (size_t i = 0; i < LENGTH(kernels); i++)
        register_kernel(&kernels[i], kernel_names[i]);
    return count > 1 ? run_scenario(scenarios, LENGTH(scenarios), arguments) : 99;
}

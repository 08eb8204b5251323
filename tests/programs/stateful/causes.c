/* Failures whose cause lies in an earlier call. The operand chooses a variant or a near miss. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "programs/stateful/program.h"

static uint64_t memory;
static void *handle;

static void load_weights(void)
{
    for (int i = 0; i < 3; i++)
        cuMemAlloc_v2(&memory, 300 * MEBIBYTE);
}

static void make_buffer(size_t size)
{
    cuMemAlloc_v2(&memory, size);
}

static int multiply(int k)
{
    return cublasSgemm_v2(handle, 0, 0, 8, 9, k, NULL, NULL, 8, NULL, 9, NULL, NULL, 8);
}

static int runs_out(void)
{
    cublasCreate_v2(&handle);
    make_buffer(50 * MEBIBYTE);
    cuMemFree_v2(memory);
    load_weights();
    use_device(1);
    make_buffer(500 * MEBIBYTE);
    use_device(0);
    pass_time();
    return cuMemAlloc_v2(&memory, 200 * MEBIBYTE);
}

static int runs_out_in_library(void)
{
    load_weights();
    make_buffer(100 * MEBIBYTE);
    pass_time();
    for (int tries = is_given("retry") ? 2 : 1; cublasCreate_v2(&handle); cuMemFree_v2(memory)) {
        if (--tries == 0)
            return 1;
    }
    return multiply(8);
}

static int allocates(void)
{
    return cuMemAlloc_v2(&memory, 500 * MEBIBYTE);
}

static int waits_for_sibling(void)
{
    make_buffer(700 * MEBIBYTE);
    return system("OTHERS_MIB=700 causes allocates") != 0; /* NOLINT(cert-env33-c) */
}

static int fills_large_gpu(void)
{
    make_buffer(12 * DEVICE_BYTES);
    return allocates();
}

static int copies_to_nothing(void)
{
    make_buffer(2 * DEVICE_BYTES);
    cuMemcpyHtoD_v2(memory, "data", 4);
    return LAUNCH("step", 1, NULL);
}

/* Three pieces are mapped and released at once. One call then unmaps the first two. */
static int maps_memory(void)
{
    const uint64_t base = (uint64_t)1 << 60;
    for (size_t i = 0; i < 3; i++) {
        uint64_t piece = 0;
        cuMemCreate(&piece, 100 * MEBIBYTE,
                    &(struct allocation_properties){.location_type = LOCATION_DEVICE}, 0);
        cuMemMap(base + i * 100 * MEBIBYTE, 100 * MEBIBYTE, 0, piece, 0);
        cuMemRelease(piece);
    }
    if (is_given("unmap"))
        cuMemUnmap(base, 200 * MEBIBYTE);
    return allocates();
}

static int pins_too_much(void)
{
    return cuMemAllocHost_v2(&handle, DEVICE_BYTES);
}

static int multiplies_nothing(void)
{
    int m = is_given("rows") ? 0 : 8;
    int n = is_given("columns") ? 0 : 9;
    cublasCreate_v2(&handle);
    return cublasSgemm_v2(handle, 0, 0, m, n, 8, NULL, NULL, m, NULL, n, NULL, NULL, m);
}

static int tries_tactics(void)
{
    cublasCreate_v2(&handle);
    cublasSgemm_v2(handle, 0, 0, 8, 9, 0, NULL, NULL, 8, NULL, 9, NULL, NULL, 8);
    if (!is_given("give-up"))
        multiply(8);
    return operand != NULL;
}

static int bad_product(void)
{
    cublasCreate_v2(&handle);
    multiply(-1);
    return operand ? LAUNCH("step", 1, NULL) : 1;
}

static int later_library(void)
{
    return CALL("libcublas.so.99", cublasCreate_v2)(&handle);
}

static int loads_code(void)
{
    struct handle *module = NULL;
    return cuModuleLoadData(&module, operand) != 0;
}

static void *allocate_in_thread(void *result)
{
    if (!is_given("no-context"))
        use_device(0);
    *(int *)result = cuMemAlloc_v2(&memory, 64);
    return NULL;
}

static int in_thread(void)
{
    pthread_t thread;
    int result = 0;
    pthread_create(&thread, NULL, allocate_in_thread, &result);
    pthread_join(thread, NULL);
    return result;
}

static int captures(void)
{
    void *graph = NULL;
    struct handle *stream = make_stream(0);
    cuStreamBeginCapture_v2(stream,
                            is_given("relaxed") ? CAPTURE_MODE_RELAXED : CAPTURE_MODE_GLOBAL);
    pass_time();
    if (is_given("thread"))
        in_thread();
    else if (is_given("library"))
        cublasCreate_v2(&handle);
    else
        make_buffer(64);
    LAUNCH("step", 1, stream);
    int result = cuStreamEndCapture(stream, &graph);
    return is_given("fall-back") ? LAUNCH("step", 1, stream) : result != 0;
}

static void start_other_library(void)
{
    struct context *own = NULL;
    cuCtxCreate_v2(&own, 0, 0);
}

static int changes_context(void)
{
    struct handle *stream = make_stream(0);
    if (is_given("device"))
        use_device(1);
    else
        start_other_library();
    if (is_given("back"))
        use_device(0);
    pass_time();
    return LAUNCH("step", 1, stream) != 0;
}

static void close_stream(struct handle *stream)
{
    cuStreamDestroy_v2(stream);
}

static int uses_destroyed_stream(void)
{
    struct handle *stream = make_stream(0);
    struct handle *other = make_stream(0);
    close_stream(stream);
    other->is_destroyed = true;
    pass_time();
    return LAUNCH("step", 1, is_given("other") ? other : stream);
}

static int outlives_context(void)
{
    struct context *own = NULL;
    cuCtxCreate_v2(&own, 0, 0);
    make_buffer(64);
    cuCtxDestroy_v2(own);
    use_device(0);
    return cuMemcpyHtoD_v2(memory, "data", 4);
}

static void release(void)
{
    cuMemFree_v2(memory);
}

static int frees_twice(void)
{
    make_buffer(MEBIBYTE);
    if (is_given("inside"))
        return cuMemFree_v2(memory + 16);
    release();
    pass_time();
    int result = cuMemFree_v2(memory);
    return is_given("ignore") ? 0 : result;
}

static int copies_past_end(void)
{
    make_buffer(1000);
    pass_time();
    return cuMemcpyHtoD_v2(memory + 100, is_given("null") ? NULL : "",
                           is_given("null") ? 900 : 901);
}

static int copies_to_former_pinned_memory(void)
{
    make_buffer(1000);
    cuMemHostAlloc(&handle, 4096, 0);
    cuMemFreeHost(handle);
    return cuMemcpyDtoH_v2(handle, memory, 4000);
}

static int remakes_communicators(void)
{
    void *communicators[2];
    CALL("libnccl.so.2", ncclCommInitAll)(communicators, 2, NULL);
    CALL("libnccl.so.2", ncclCommDestroy)(communicators[1]);
    if (!is_given("not"))
        CALL("libnccl.so.2", ncclCommInitAll)(communicators, 2, NULL);
    return CALL("libnccl.so.2", ncclAllReduce)(NULL, NULL, 1, 99, 0, communicators[1], NULL);
}

static int outlives_probing_child(void)
{
    struct context *context = NULL;
    if (fork() == 0)
        return cuCtxGetCurrent(&context) == 0;
    wait(NULL);
    if (is_given("work"))
        allocates();
    return raise(SIGTERM);
}

static int forks(void)
{
    int status = 0;
    pass_time();
    if (fork() > 0)
        return wait(&status) < 0 || status != 0;
    if (is_given("exec"))
        execlp("causes", "causes", "allocates", NULL);
    if (is_given("ask"))
        return cuDeviceGetCount(&status) == 0;
    if (is_given("free"))
        return cuMemFree_v2(memory) == 0;
    return allocates();
}

static void destroy_global(void)
{
    stateful_shut_down();
    if (cuMemFree_v2(memory) == 0 || is_given("tolerate"))
        return;
    if (is_given("abort"))
        abort();
    if (is_given("_exit"))
        _exit(3);
    exit(3);
}

static int frees_at_exit(void)
{
    make_buffer(64);
    atexit(destroy_global);
    return is_given("tolerate");
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(runs_out),
        SCENARIO(runs_out_in_library),
        SCENARIO(multiplies_nothing),
        SCENARIO(allocates),
        SCENARIO(waits_for_sibling),
        SCENARIO(copies_to_nothing),
        SCENARIO(pins_too_much),
        SCENARIO(tries_tactics),
        SCENARIO(bad_product),
        SCENARIO(later_library),
        SCENARIO(loads_code),
        SCENARIO(in_thread),
        SCENARIO(captures),
        SCENARIO(changes_context),
        SCENARIO(uses_destroyed_stream),
        SCENARIO(outlives_context),
        SCENARIO(frees_twice),
        SCENARIO(copies_past_end),
        SCENARIO(forks),
        SCENARIO(frees_at_exit),
        SCENARIO(fills_large_gpu),
        SCENARIO(maps_memory),
        SCENARIO(copies_to_former_pinned_memory),
        SCENARIO(remakes_communicators),
        SCENARIO(outlives_probing_child),
    };
    use_device(0);
    return count > 1 ? run_scenario(scenarios, LENGTH(scenarios), arguments) : 99;
}

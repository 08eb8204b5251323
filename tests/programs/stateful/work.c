/* Kernels that fault or spin, and the ways in which others are known to have finished. */
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <unistd.h>

#include "programs/stateful/program.h"

static struct handle *record(struct handle *stream)
{
    struct handle *event = NULL;
    cuEventCreate(&event, 0);
    cuEventRecord(event, stream);
    return event;
}

static void launch_step(int number)
{
    LAUNCH("step", (unsigned)number, NULL);
}

static void launch_fault(void)
{
    LAUNCH("fault", 7, NULL);
}

/* The operand is what shows that "earlier" is done, or fails to. */
static int after_earlier_work(void)
{
    struct handle *stream = make_stream(is_given("blocking") ? 0 : STREAM_FLAG_NON_BLOCKING);
    struct handle *other = make_stream(STREAM_FLAG_NON_BLOCKING);
    struct handle *before = record(stream);
    LAUNCH("earlier", 1, stream);
    if (is_given("stream"))
        cuStreamSynchronize(stream);
    if (is_given("context"))
        cuCtxSynchronize();
    if (is_given("event") || is_given("old-event"))
        cuEventQuery(is_given("event") ? record(stream) : before);
    if (is_given("order"))
        cuStreamWaitEvent(other, record(stream), 0);
    if (is_given("order") || is_given("other-stream"))
        cuStreamSynchronize(other);
    if (is_given("blocking") || is_given("non-blocking"))
        cuEventQuery(record(NULL));
    if (is_given("other-device")) {
        use_device(1);
        cuCtxSynchronize();
        use_device(0);
    }
    launch_fault();
    return cuCtxSynchronize() != 0;
}

static int among_many(void)
{
    for (int i = 1; i <= 200; i++) {
        nvtxRangePushA(i == 120 ? "the guilty step" : "a step");
        LAUNCH(i == 120 ? "fault" : "step", (unsigned)i, NULL);
        nvtxRangePop();
    }
    return cuCtxSynchronize() != 0;
}

static void first_caller(void)
{
    launch_fault();
}

static void second_caller(void)
{
    launch_fault();
}

/* One kernel is launched at one depth from two places. It faults only on device 0. */
static int from_two_places(void)
{
    use_device(1);
    first_caller();
    first_caller();
    cuCtxSynchronize();
    use_device(0);
    second_caller();
    return cuCtxSynchronize() != 0;
}

static int then_library(void)
{
    void *handle = NULL;
    launch_fault();
    cublasCreate_v2(&handle);
    for (int i = 0; i < (getenv("WRAP") ? 20000 : 1); i++)
        launch_step(1);
    return 0;
}

static int after_capture(void)
{
    void *graph = NULL;
    struct handle *stream = make_stream(STREAM_FLAG_NON_BLOCKING);
    cuStreamBeginCapture_v2(stream, CAPTURE_MODE_GLOBAL);
    LAUNCH("captured", 1, stream);
    launch_step(1);
    printf("capture: %d\n", cuStreamEndCapture(stream, &graph));
    cuStreamSynchronize(NULL);
    launch_fault();
    return cuCtxSynchronize() != 0;
}

static int long_ago(void)
{
    LAUNCH(is_given("spin") ? "spin" : "earlier", 1, make_stream(STREAM_FLAG_NON_BLOCKING));
    pass_time();
    if (is_given("wait"))
        cuCtxSynchronize();
    launch_fault();
    return cuCtxSynchronize() != 0;
}

static void *work_for_long(void *result)
{
    use_device(0);
    long_ago();
    return result;
}

/* An idle thread's calls stay in the ring, however old they are. */
static int after_an_idle_thread(void)
{
    cuCtxSynchronize();
    run_in_thread(work_for_long, NULL);
    return 1;
}

static void *launch_innocent(void *result)
{
    use_device(0);
    if (LAUNCH("innocent", 1, NULL) && is_given("exit"))
        exit(1);
    return result;
}

static void let_another_thread_notice(void)
{
    run_in_thread(launch_innocent, NULL);
}

static int noticed_by_another_thread(void)
{
    stateful_call_before_return(let_another_thread_notice);
    launch_fault();
    return 1;
}

static int plods(void)
{
    while (cuCtxSynchronize() == 0)
        launch_step(1);
    return 1;
}

static void *wait_for_spinning(void *result)
{
    use_device(0);
    LAUNCH("spin", 1, NULL);
    cuCtxSynchronize();
    return result;
}

static int outlived_by_a_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, wait_for_spinning, NULL);
    pthread_exit(NULL);
}

static int on_two_devices(void)
{
    struct handle *waiting = make_stream(STREAM_FLAG_NON_BLOCKING);
    use_device(1);
    LAUNCH(operand ? "spin" : "step", 1, NULL);
    use_device(0);
    launch_fault();
    cuStreamWaitEvent(waiting, record(NULL), 0);
    LAUNCH("never_started", 1, waiting);
    return cuCtxSynchronize() != 0;
}

static int spins(void)
{
    launch_step(1);
    LAUNCH("spin", 3, NULL);
    launch_step(2);
    struct handle *event = record(NULL);
    while (is_given("poll") && cuEventQuery(event) == STATUS_NOT_READY)
        usleep(1000);
    return cuCtxSynchronize();
}

static int idles(void)
{
    launch_step(1);
    cuCtxSynchronize();
    puts("waiting");
    return pause();
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(after_earlier_work),
        SCENARIO(among_many),
        SCENARIO(from_two_places),
        SCENARIO(then_library),
        SCENARIO(after_capture),
        SCENARIO(long_ago),
        SCENARIO(on_two_devices),
        SCENARIO(spins),
        SCENARIO(idles),
        SCENARIO(after_an_idle_thread),
        SCENARIO(noticed_by_another_thread),
        SCENARIO(plods),
        SCENARIO(outlived_by_a_thread),
    };
    use_device(0);
    return count > 1 ? run_scenario(scenarios, LENGTH(scenarios), arguments) : 99;
}

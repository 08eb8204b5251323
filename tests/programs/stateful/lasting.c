/* Programs that make more calls than the ring usually holds. */
#include <pthread.h>

#include "cudatrace.h"
#include "programs/stateful/program.h"

#define CALLS_A_MEBIBYTE 18724 /* of the kind below */
#define LIVE_THREADS 200

static void fill_ring(double mebibytes)
{
    int version = 0;
    for (int i = 0; i < mebibytes * CALLS_A_MEBIBYTE; i++)
        cuDriverGetVersion(&version);
}

static int allocate(size_t mebibytes)
{
    uint64_t memory = 0;
    return cuMemAlloc_v2(&memory, mebibytes * MEBIBYTE);
}

static int fault(void)
{
    LAUNCH("fault", 1, NULL);
    return cuStreamSynchronize(NULL) != 0;
}

static void capture(void)
{
    void *graph = NULL;
    struct handle *stream = make_stream(STREAM_FLAG_NON_BLOCKING);
    cuStreamBeginCapture_v2(stream, CAPTURE_MODE_GLOBAL);
    LAUNCH("captured", 1, stream);
    cuStreamEndCapture(stream, &graph);
}

/* Takes its memory in the first steps, and a trifle in each later one. */
static int trains(void)
{
    if (is_given("graph"))
        capture();
    if (is_given("test"))
        cudatrace_begin("a test");
    for (int step = 0; step < 15; step++) {
        allocate(step < 2 ? 400 : (size_t)step % 2);
        LAUNCH("step", 1, NULL);
        fill_ring(2);
    }
    return 0;
}

static int leak(double mebibytes_of_calls)
{
    fill_ring(20);
    do {
        LAUNCH("step", 1, NULL);
        fill_ring(mebibytes_of_calls);
    } while (allocate(100) == 0);
    return 1;
}

/* The ring's usual size holds two of its steps, or less than one. */
static int leaks(void)
{
    uint64_t memory = 0;
    if (is_given("after-peak") && cuMemAlloc_v2(&memory, 1000 * MEBIBYTE) == 0)
        cuMemFree_v2(memory);
    return leak(is_given("slowly") ? 12 : 3.5);
}

/* It grows, but by far too little to matter. */
static int asks_for_much(void)
{
    allocate(400);
    for (int step = 0; step < 30; step++) {
        LAUNCH("step", 1, NULL);
        allocate(1);
        fill_ring(1);
    }
    return allocate(700) != 0;
}

static void *launch_earlier(void *stream)
{
    use_device(0);
    LAUNCH("earlier", 1, stream);
    fill_ring(0.1);
    return NULL;
}

static void wait_on_other_device(void)
{
    use_device(1);
    cuStreamSynchronize(NULL);
    cuCtxSynchronize();
    use_device(0);
}

/* The operand is what became of the earlier work, which has left the ring. */
static int faults_late(void)
{
    struct handle *stream = is_given("other-device") ? NULL : make_stream(STREAM_FLAG_NON_BLOCKING);
    launch_earlier(stream);
    if (is_given("stream") || is_given("again"))
        cuStreamSynchronize(stream);
    if (is_given("again"))
        launch_earlier(stream);
    if (is_given("context"))
        cuCtxSynchronize();
    if (is_given("other-device"))
        wait_on_other_device();
    fill_ring(10);
    if (is_given("later"))
        cuStreamSynchronize(stream);
    if (is_given("other-stream"))
        cuStreamSynchronize(make_stream(STREAM_FLAG_NON_BLOCKING));
    return fault();
}

static void *record_anew(void *event)
{
    use_device(0);
    cuEventRecord(event, NULL);
    return NULL;
}

/* The earlier work is followed by an event, which stands for all of it unless the operand says
 * otherwise. */
static int joins(void)
{
    struct handle *stream = make_stream(STREAM_FLAG_NON_BLOCKING);
    struct handle *event = NULL;
    cuEventCreate(&event, 0);
    launch_earlier(stream);
    cuEventRecord(event, stream);
    if (is_given("more-work"))
        launch_earlier(stream);
    if (is_given("recorded-anew"))
        run_in_thread(record_anew, event);
    if (is_given("late")) {
        fill_ring(10);
        cuStreamSynchronize(NULL);
    }
    if (is_given("query"))
        cuEventQuery(event);
    else
        cuStreamWaitEvent(NULL, event, 0);
    if (is_given("work-after"))
        launch_earlier(stream);
    if (is_given("early-wait"))
        cuStreamSynchronize(NULL);
    if (!is_given("late"))
        fill_ring(10);
    if (!is_given("late") && !is_given("early-wait"))
        cuStreamSynchronize(NULL);
    return fault();
}

static int reuses_handle(void)
{
    struct handle *stream = make_stream(STREAM_FLAG_NON_BLOCKING);
    if (is_given("thread"))
        run_in_thread(launch_earlier, stream);
    else
        launch_earlier(stream);
    cuStreamDestroy_v2(stream);
    if (make_stream(STREAM_FLAG_NON_BLOCKING) != stream)
        return 0;
    cuStreamSynchronize(stream);
    fill_ring(10);
    cuStreamSynchronize(stream);
    return fault();
}

/* A copy to the host waits for the legacy stream, and so for the blocking ones. */
static int copies_back(void)
{
    struct handle *stream = make_stream(is_given("non-blocking") ? STREAM_FLAG_NON_BLOCKING : 0);
    uint64_t memory = 0;
    char result[8];
    cuMemAlloc_v2(&memory, sizeof result);
    launch_earlier(is_given("legacy") ? NULL : stream);
    cuMemcpyDtoH_v2(result, memory, sizeof result);
    fill_ring(10);
    if (!is_given("legacy")) {
        launch_earlier(stream);
        cuMemcpyDtoH_v2(result, memory, sizeof result);
    }
    return fault();
}

static void *run_out(void *unused)
{
    use_device(0);
    allocate(2000);
    if (is_given("carries-on"))
        launch_earlier(NULL);
    return unused;
}

static void *call_for_long(void *unused)
{
    fill_ring(10);
    return unused;
}

/* The second thread takes over the first one's chunk. The exit has another cause. */
static int outlives_worker(void)
{
    run_in_thread(run_out, NULL);
    run_in_thread(call_for_long, NULL);
    return 1;
}

/* As PyTorch's backward thread does, one thread launches and another waits. */
static int hands_over(void)
{
    struct handle *stream = make_stream(STREAM_FLAG_NON_BLOCKING);
    run_in_thread(launch_earlier, stream);
    fill_ring(10);
    if (is_given("wait"))
        cuStreamSynchronize(stream);
    return fault();
}

/* Waits for all its streams but the last, of which there is no room to tell. */
static int has_many_streams(void)
{
    struct handle *streams[40];
    for (size_t i = 0; i < LENGTH(streams); i++) {
        streams[i] = make_stream(STREAM_FLAG_NON_BLOCKING);
        LAUNCH("earlier", 1, streams[i]);
        if (is_given("in-turn"))
            cuStreamSynchronize(streams[i]);
    }
    for (size_t i = 0; i + 1 < LENGTH(streams); i++)
        cuStreamSynchronize(streams[i]);
    fill_ring(10);
    return fault();
}

static void *call_and_stay(void *barrier)
{
    use_device(0);
    pthread_barrier_wait(barrier);
    return NULL;
}

static int has_many_threads(void)
{
    pthread_t threads[LIVE_THREADS];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, LIVE_THREADS);
    for (size_t i = 0; i < LIVE_THREADS; i++)
        pthread_create(&threads[i], NULL, call_and_stay, &barrier);
    for (size_t i = 0; i < LIVE_THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(trains),           SCENARIO(leaks),
        SCENARIO(faults_late),      SCENARIO(hands_over),
        SCENARIO(has_many_streams), SCENARIO(has_many_threads),
        SCENARIO(asks_for_much),    SCENARIO(joins),
        SCENARIO(reuses_handle),    SCENARIO(copies_back),
        SCENARIO(outlives_worker),
    };
    use_device(0);
    return count > 1 ? run_scenario(scenarios, LENGTH(scenarios), arguments) : 99;
}

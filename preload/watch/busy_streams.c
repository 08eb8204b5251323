#include "watch/busy_streams.h"

#include "watch/contexts.h"

/* A default stream is another in each context, and a thread's own is another for each thread. */
static bool is_same_stream(const struct thread *thread, const struct cudatrace_busy_stream *stream,
                           uintptr_t handle)
{
    return stream->handle == handle &&
           (handle > STREAM_PER_THREAD || stream->context == thread->history.context) &&
           (handle != STREAM_PER_THREAD || stream->thread == thread->shared->thread);
}

void busy_streams_add(struct thread *thread, uintptr_t handle, uint64_t start)
{
    thread->history.listed_stream.handle = handle;
    thread->history.listed_stream.context = thread->history.context;
    struct cudatrace_busy_stream *vacant = NULL;
    for (size_t i = 0; i < CUDATRACE_MAX_BUSY_STREAMS; i++) {
        struct cudatrace_busy_stream *stream = &thread->busy_streams->streams[i];
        if (stream->since && is_same_stream(thread, stream, handle))
            return;
        if (!stream->since && !vacant)
            vacant = stream;
        /* Entries are taken in order, so none after this has ever been used. */
        if (!stream->handle)
            break;
    }
    if (!vacant) {
        thread->busy_streams->is_incomplete = true;
        return;
    }
    *vacant =
        (struct cudatrace_busy_stream){0, handle, thread->shared->thread, thread->history.context};
    __atomic_store_n(&vacant->since, start, __ATOMIC_RELEASE);
}

static void observe_stream_wait(struct thread *thread, const struct call *call)
{
    struct cudatrace_busy_stream *streams = thread->busy_streams->streams;
    for (size_t i = 0; i < CUDATRACE_MAX_BUSY_STREAMS && streams[i].handle; i++) {
        if (is_same_stream(thread, &streams[i], call_stream(call)))
            streams[i].since = 0;
    }
    thread->history.listed_stream.handle = 0;
}

static void observe_context_wait(struct thread *thread, const struct call *call)
{
    uintptr_t named = call->function->source_count > 0 ? call_argument(call, 0) : 0;
    uint16_t context = named ? contexts_number(named) : thread->history.context;
    struct cudatrace_busy_stream *streams = thread->busy_streams->streams;
    for (size_t i = 0; i < CUDATRACE_MAX_BUSY_STREAMS && streams[i].handle; i++) {
        if (context && streams[i].context == context)
            streams[i].since = 0;
    }
    thread->history.listed_stream.handle = 0;
}

const struct observer wait_observers[] = {
    {"cuStreamSynchronize", observe_stream_wait, AFTER_SUCCESS},
    {"cuCtxSynchronize", observe_context_wait, AFTER_SUCCESS},
    {0},
};

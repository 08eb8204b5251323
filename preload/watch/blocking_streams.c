#include "watch/blocking_streams.h"

#include "process/arguments.h"

#define CAPACITY 1024

static struct cudatrace_blocking_stream *records[CAPACITY];
static size_t record_count;

void blocking_streams_reset(void)
{
    record_count = 0;
}

static struct cudatrace_blocking_stream *take_free_record(void)
{
    for (size_t i = 0; i < record_count; i++) {
        if (!records[i]->made)
            return records[i];
    }
    struct cudatrace_blocking_stream empty = {
        .commit = CUDATRACE_COMMIT(CUDATRACE_RECORD_BLOCKING_STREAM, sizeof empty)};
    struct cudatrace_blocking_stream *record =
        record_count < CAPACITY ? writer_keep(ALLOTMENT_STATE, &empty) : NULL;
    if (record)
        records[record_count++] = record;
    return record;
}

/* A context takes its streams with it, so a new stream may have the handle of a listed one. */
static void forget(uintptr_t handle)
{
    for (size_t i = 0; i < record_count; i++) {
        if (records[i]->handle == handle)
            records[i]->made = 0;
    }
}

static void observe_create(struct thread *thread, const struct call *call)
{
    uintptr_t handle = arguments_output(call, 0);
    LOCKED;
    forget(handle);
    if (call_argument(call, 1) & STREAM_FLAG_NON_BLOCKING)
        return;
    struct cudatrace_blocking_stream *record = take_free_record();
    if (!record) {
        writer_stretch_ring();
        return;
    }
    record->handle = handle;
    record->context = thread->history.context;
    __atomic_store_n(&record->made, thread->shared->calls[call->depth].start, __ATOMIC_RELEASE);
}

static void observe_destroy(UNUSED struct thread *thread, const struct call *call)
{
    LOCKED;
    forget(call_argument(call, 0));
}

const struct observer blocking_stream_observers[] = {
    {"cuStreamCreate*", observe_create, AFTER_SUCCESS},
    {"cuStreamDestroy", observe_destroy, AFTER_SUCCESS},
    {0},
};

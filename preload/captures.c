#include "captures.h"

#include <inttypes.h>

#include "driver.h"
#include "origins.h"

#define CAPTURE_CAPACITY 256

static struct capture {
    uintptr_t stream;
    int mode;
    struct moment begun;
} captures[CAPTURE_CAPACITY];

unsigned capture_count;

void captures_reset(void)
{
    capture_count = 0;
}

/* Other streams join a capture by waiting for its events, so only the driver knows them all. */
bool captures_include(uintptr_t stream)
{
    KEEP_ERRNO;
    int status = 0;
    return stream != STREAM_LEGACY && driver.is_capturing &&
           driver.is_capturing(stream, &status) == 0 && status != 0;
}

static void observe_begin(struct thread *thread, const struct call *call)
{
    unsigned last = call->function->source_count - 1U;
    struct capture capture = {call_stream(call), last ? (int)call_argument(call, last) : 0,
                              moment_at(thread, origin_here(thread))};
    LOCKED;
    if (capture_count == CAPTURE_CAPACITY)
        return;
    captures[capture_count] = capture;
    __atomic_store_n(&capture_count, capture_count + 1, __ATOMIC_RELAXED);
}

/* A capture that has been broken ends too, with an error. */
static void observe_end(struct thread *thread, const struct call *call)
{
    uintptr_t stream = call_stream(call);
    LOCKED;
    for (unsigned i = 0; i < capture_count; i++) {
        if (captures[i].stream == stream &&
            (stream != STREAM_PER_THREAD || captures[i].begun.thread == thread->shared->thread)) {
            captures[i] = captures[capture_count - 1];
            __atomic_store_n(&capture_count, capture_count - 1, __ATOMIC_RELAXED);
            return;
        }
    }
}

void captures_describe(struct occurrence *occurrence)
{
    LOCKED;
    struct record_builder *record = NULL;
    for (unsigned i = 0;
         i < capture_count && (record = occurrence_attach(occurrence, CUDATRACE_RECORD_CAPTURE));
         i++) {
        fields_add(record, "stream=%#" PRIxPTR, captures[i].stream);
        fields_add(record, "mode=%d", captures[i].mode);
        moment_add_fields(record, "begun", captures[i].begun);
    }
}

const struct observer capture_observers[] = {
    {"cuStreamBeginCapture", observe_begin, AFTER_SUCCESS},
    {"cuStreamBeginCaptureToGraph", observe_begin, AFTER_SUCCESS},
    {"cuStreamEndCapture", observe_end, AFTER_ANY},
    {0},
};

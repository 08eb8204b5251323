/* The driver calls in a trace's ring that give streams work, order it, or show that it is done. */
#pragma once

#include "model/pending_work.h"

enum stream_event_kind {
    EVENT_WORK,
    EVENT_STREAM_MADE,
    EVENT_STREAM_DONE,
    EVENT_CONTEXT_DONE,
    EVENT_RECORDED,
    EVENT_AWAITED, /* by a stream */
    EVENT_REACHED,
};

struct stream_event {
    enum stream_event_kind kind;
    bool is_blocking; /* work that the call waited for; a stream that the legacy one waits for */
    uint64_t ticks;   /* when it takes its place in the order */
    struct work work; /* its handle is a CUDA event's, for the last three kinds */
    uint32_t counter;
    uint32_t value;
    uint64_t marked_at;
};

/* In order. `texts` receives the marks' ranges. The caller frees the array. */
GArray *stream_events_read(const struct process *process, const struct call *noticed,
                           GStringChunk *texts);

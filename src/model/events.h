/* Everything that happened in a process, one event at a time. */
#pragma once

#include "model/process.h"

enum event_type {
    EVENT_CALL,
    EVENT_UNFINISHED,
    EVENT_RANGE,
    EVENT_MEMORY,
    EVENT_SCOPE,
    EVENT_LOAD,
    EVENT_OBJECT,
    EVENT_MESSAGE, /* a library's, a test's note, or an exception */
};

struct event {
    enum event_type type;
    uint64_t start;
    uint64_t end; /* 0 for what had not ended, or takes no time */
    uint32_t thread;
    uint32_t depth;
    const char *name; /* safe to print */
    bool has_failed;
    const struct field_list *fields; /* with its stack, if it has one; may be NULL */
    struct cudatrace_stacks stacks;  /* of a call that has no such fields; or zeroed */
    union {
        struct call call;
        const struct load *load;
        const char *domain; /* of a range */
        struct cudatrace_memory_change memory;
    };
};

/* The name and domain of a range, and the bytes of a call, last only for the visit. */
typedef void event_visitor(const struct event *event, void *data);

/* Reads the trace again, in memory that does not grow with it. So the events are not in order of
 * time: those of the ring come first, each thread's as they ended. */
bool events_visit(const struct process *process, event_visitor *visit, void *data, GError **error);

/* "driver", "tensorrt", "note" or "exception" */
const char *message_source(const struct event *message);

/* A copy of an event that is no range, which outlasts the visit. g_free frees it. */
struct event *event_copy(const struct event *event);

/* For g_ptr_array_sort: by start, with a call before those inside it. */
int compare_events(const void *left, const void *right);

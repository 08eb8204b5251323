/* Puts records in the trace: routine ones in the ring, and the rest in chunks that are kept.
 *
 * A record is whole before its commit word is stored, so a process may be killed at any moment.
 * Everything needs the lock, but for a thread's use of its own ring cursor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/guard.h"
#include "common/record_builder.h"

/* Kept space is divided, so that no flood of one kind of record can crowd out another. */
enum allotment {
    ALLOTMENT_NONE, /* straight to the ring */
    ALLOTMENT_STATE,
    ALLOTMENT_OBJECTS,
    ALLOTMENT_LOADS,
    ALLOTMENT_FAILED_LOADS,
    ALLOTMENT_KERNELS,
    ALLOTMENT_FAILURES,
    ALLOTMENT_LOG,
    ALLOTMENT_TENSORRT,
    ALLOTMENT_STACKS,
    ALLOTMENT_GRAPHS,
    ALLOTMENT_SCOPES,
    ALLOTMENT_NOTES,
    ALLOTMENT_USAGE,
    ALLOTMENT_WORK_STACKS,
    ALLOTMENT_FAULT,
    ALLOTMENT_ARGUMENTS,
    ALLOTMENT_SHORTAGES,
    ALLOTMENT_UNCAUGHT,
    ALLOTMENT_ACTIVITY,
    ALLOTMENT_EXCHANGES,
    ALLOTMENT_CHILDREN,
    ALLOTMENT_COUNT,
};

/* Free space in one chunk. */
struct chunk_cursor {
    char *next;
    size_t room;
    struct cudatrace_chunk *chunk;
};

bool writer_open(void);

/* Moves into the trace what was emitted before it was open. */
void writer_release_early_records(void);
bool writer_is_open(void);
void writer_reset(void);

/* These four need no lock, and are safe in a signal handler. A child of fork or vfork must ask the
 * first, so as not to end its parent's trace. It is false once a sandbox forbids recording. */
bool writer_is_own(void);
void writer_note_exit(int status);
void writer_note_signal(int number);
bool writer_has_trouble(void);

/* Keeps a copy of a finished record, and returns it for updates in place. NULL with no room. */
void *writer_keep(enum allotment allotment, const void *record);

/* Keeps `size` zeroed bytes as a vacant record, for writer_fill. NULL with no room. */
void *writer_keep_vacant(enum allotment allotment, size_t size);

/* Replaces what a kept record holds with a finished record that is no larger. */
void writer_fill(void *kept, const void *record);

/* Keeps a finished record if its allotment has room, and else puts it in the ring. */
void writer_emit(enum allotment allotment, const void *record);
bool writer_has_room(enum allotment allotment);
bool writer_is_half_empty(enum allotment allotment);

/* Starts a record of fields in the writer's own buffer, and emits it. */
struct record_builder *writer_begin(enum cudatrace_record_kind kind);
void writer_end(enum allotment allotment);

/* Records something that the trace cannot show. docs/coverage.md lists the reasons. */
void writer_note_gap(const char *reason, const char *detail);

/* The same, with no detail, and only the first time. `reason` is a literal. */
void writer_note_gap_once(const char *reason);

/* Records, once for each, that one of the preload's tables is full. `table` is a literal. Where
 * calls go unseen for it, the gap may hide failures. */
void writer_note_full(const char *table, bool loses_calls);

/* From now on, the header shows how long the process lived, however it ends. Called without the
 * lock. */
void writer_start_heartbeat(void);

/* For a process to which no variable gave one. */
void writer_note_rank(uint64_t rank);

/* Sets one of the header's flags, if the trace is open. Needs no lock. */
void writer_set_flag(enum cudatrace_header_flag flag);

/* Takes the ring's newest chunks out of it, once, so that no flood of errors overwrites them. */
void writer_preserve_recent_calls(void);
bool writer_has_seen_fault(void);

/* The ring is usually small. It is stretched where a report may need older calls: for good, or by
 * as many records as came since the last step, and at least 4 MiB. */
void writer_stretch_ring(void);
void writer_stretch_ring_by_step(void);

/* Gives `cursor` an empty chunk. False, with the record counted as dropped, if there is none. */
bool writer_renew_ring(struct chunk_cursor *cursor);

static inline bool ring_has_room(const struct chunk_cursor *cursor, size_t size)
{
    return cursor->room >= size + sizeof(uint64_t);
}

/* Room for a record of up to `size` bytes, or NULL. */
static inline void *ring_reserve(struct chunk_cursor *cursor, size_t size)
{
    if (UNLIKELY(!ring_has_room(cursor, size)) && !writer_renew_ring(cursor))
        return NULL;
    return cursor->next;
}

static inline void chunk_commit(struct chunk_cursor *cursor, uint32_t commit)
{
    uint32_t *record = (uint32_t *)cursor->next;
    cursor->next += CUDATRACE_COMMIT_SIZE(commit);
    cursor->room -= CUDATRACE_COMMIT_SIZE(commit);
    /* A reused chunk still holds old records beyond this one. */
    *(uint32_t *)cursor->next = 0;
    __atomic_store_n(record, commit, __ATOMIC_RELEASE);
}

#define CACHE_LINE 64
#define PREFETCHED_LINES 5

/* The ring is never in the cache. This fetches the next record's lines while CUDA works. */
static inline void ring_prefetch(const struct chunk_cursor *cursor)
{
    for (size_t line = 1; line <= PREFETCHED_LINES; line++)
        __builtin_prefetch(cursor->next + line * CACHE_LINE, 1);
}

/* Lists the streams that may still have work, so that a report knows whether any of the work that
 * has left the ring can be a suspect. Each thread has its own list. Where it cannot tell
 * that work is done, as when another thread waited for it, the stream stays listed. */
#pragma once

#include "process/observer.h"

void busy_streams_add(struct thread *thread, uintptr_t handle, uint64_t start);

/* After the driver has taken a launch or a copy that began at `start`. */
static inline void busy_streams_note_work(struct thread *thread, uintptr_t handle, uint64_t start)
{
    const struct thread_history *history = &thread->history;
    if (UNLIKELY(history->listed_stream.handle != handle ||
                 history->listed_stream.context != history->context))
        busy_streams_add(thread, handle, start);
}

extern const struct observer busy_stream_observers[];

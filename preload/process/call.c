#include "process/call.h"

void call_drop_abandoned(struct thread *thread, uintptr_t position, bool is_cupti_stale)
{
    uint32_t depth = thread->shared->depth;
    for (uint32_t i = 0; i < depth; i++) {
        uintptr_t opened_at = thread->open_calls[i].stack_position;
        /* A longjmp leaves a hooked call behind. */
        if (opened_at ? opened_at <= position : is_cupti_stale) {
            call_close(thread, i);
            return;
        }
    }
}

void call_mark_enclosing(struct thread *thread, uint32_t depth, uint64_t ticks)
{
    /* From the inside out, so that each starts no later than the calls that it holds. */
    for (uint32_t i = depth; i-- > 0;) {
        if (thread->shared->calls[i].start == 0)
            thread->shared->calls[i].start = ticks;
        ticks = thread->shared->calls[i].start;
    }
}

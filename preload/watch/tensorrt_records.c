#include "watch/tensorrt_records.h"

#include "process/origins.h"
#include "process/python_callers.h"
#include "process/triage.h"
#include "store/session.h"

void tensorrt_record_begin(struct record_builder *record, struct thread *thread,
                           enum cudatrace_record_kind kind)
{
    struct stack stack;
    stack_capture(&stack);
    uint32_t python = python_stack_here();
    fields_init(record, thread->scratch, sizeof thread->scratch, kind, thread->shared->thread,
                arch_ticks());
    origin_add_fields(record, &stack, python);
}

void tensorrt_record_end(struct record_builder *record)
{
    fields_finish(record);
    LOCKED;
    writer_emit(ALLOTMENT_TENSORRT, record->data);
    triage_count_trouble();
}

HOT struct thread *tensorrt_enter(const void *stack_position)
{
    if (guard_is_busy())
        return NULL;
    guard_enter(stack_position);
    struct thread *thread = thread_if_known();
    if (UNLIKELY(!thread) && !session_is_off())
        thread = thread_attach();
    if (!thread)
        guard_leave();
    return thread;
}

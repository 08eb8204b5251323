#include "watch/launch_series.h"

#include "base/settings.h"
#include "watch/busy_streams.h"
#include "watch/call_stacks.h"
#include "watch/captures.h"
#include "watch/kernel_parameters.h"
#include "watch/kernels.h"
#include "watch/resources.h"

#define SERIES_ARGUMENTS "f:kernel stream:stream"

/* Observers, such as those of --pinpoint and of budgets, need each launch. */
static inline bool may_be_in_series(const struct function *function)
{
    return !function->after[0] && !__atomic_load_n(&function->awaiting_success, __ATOMIC_RELAXED);
}

static inline bool is_kernel_known(struct thread *thread, uintptr_t kernel)
{
    uint32_t place = thread->history.engine_run.launches++ % ENGINE_KERNELS;
    uintptr_t *last = &thread->engine_kernels.handles[place];
    if (LIKELY(kernel && *last == kernel))
        return true;
    *last = kernels_was_launched(kernel) ? kernel : 0;
    return *last != 0;
}

/* A core dump is joined to its launch by the kernel, and a graph is known by its launches. */
static bool may_begin(void)
{
    return !settings.dumps_core && !captures_are_active();
}

HOT bool launch_series_join(struct thread *thread, const struct call *call)
{
    struct launch_series *series = &thread->series;
    if (UNLIKELY(!may_be_in_series(call->function) || !call_is_made_by_engine(thread, call) ||
                 call->depth > 0 || !is_kernel_known(thread, call_kernel(call))))
        return false;
    bool goes_on =
        series->record && call_stream(call) == series->stream && series_is_last_in_ring(thread);
    if (!goes_on && !may_begin())
        return false;
    if (!goes_on)
        series->start = call_read_start(thread, call->function);
    call_begin(thread, call->function, call->provider, call->caller, (uintptr_t)call->arguments,
               series->start);
    if (!goes_on)
        call_stacks_record(thread, call, call_kernel(call));
    else if (++series->count == 2)
        series->record->call.flags = CUDATRACE_CALL_BEGINS_SERIES | CUDATRACE_CALL_GOES_ON;
    resources_check_handles(thread, call);
    return true;
}

HOT void launch_series_begin(struct thread *thread, const struct call_frame *frame)
{
    struct launch_series *series = &thread->series;
    const struct cudatrace_open_call *open = &thread->shared->calls[0];
    const struct call call = {.function = thread->open_calls[0].function,
                              .arguments = (const char *)frame,
                              .caller = open->caller};
    /* It had joined a series that ended while it was under way. */
    if (UNLIKELY(open->start != series->start))
        call_stacks_record(thread, &call, call_kernel(&call));
    uint64_t end = arch_ticks();
    thread_total(thread, call.function->id)->ticks += end - open->start;
    thread->history.successes++;
    thread_note_success(thread, CLASS_LAUNCH, 0, end);
    busy_streams_note_work(thread, call_stream(&call), open->start);
    const struct function *abridged = function_abridged(call.function, SERIES_ARGUMENTS);
    struct series_record *record = abridged ? ring_reserve(&thread->ring, sizeof *record) : NULL;
    if (!record)
        return;
    *record = (struct series_record){
        {.thread = thread->shared->thread,
         .start = open->start,
         .end = end,
         .caller = open->caller,
         .provider = open->provider,
         .function = abridged->id,
         .value_count = 2,
         .context = thread->history.context},
        call_kernel(&call),
        call_stream(&call),
    };
    chunk_commit(&thread->ring, CUDATRACE_COMMIT(CUDATRACE_RECORD_CALL, sizeof *record));
    ring_prefetch(&thread->ring);
    series->record = record;
    series->stream = record->stream;
    series->start = open->start;
    series->count = 1;
    series->function = call.function->id;
}

HOT void launch_series_follow_run(struct thread *thread)
{
    thread->series.is_in_run = thread->history.engine_run.library.start != 0;
    uint32_t unloads = kernel_unload_count();
    if (UNLIKELY(thread->engine_kernels.unloads != unloads))
        thread->engine_kernels = (struct engine_kernels){.unloads = unloads};
}

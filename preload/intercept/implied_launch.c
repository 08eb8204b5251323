#include "intercept/implied_launch.h"

#include "base/stack.h"
#include "common/array.h"
#include "intercept/launch_preparation.h"
#include "intercept/launch_reports.h"
#include "intercept/static_runtimes.h"
#include "process/launch_words.h"
#include "record/call_end.h"
#include "record/launch_end.h"

#define PLACE_CAPACITY 32
#define FRAMES_OF_SEARCH 16 /* between a runtime's launch and the calls that prepare it */

static struct {
    unsigned count;
    struct place {
        uintptr_t return_address;
        uintptr_t function_start; /* of the one that it is in */
        const struct function *inner;
        struct function *outer; /* NULL if a launch from there implies nothing */
    } list[PLACE_CAPACITY];
} places;

static __thread uintptr_t reporting_runtime; /* an address in it */

bool implied_launch_suits(const char *row)
{
    static const char name[] = "cudaLaunchKernel ";
    return strncmp(row + strspn(row, "_"), name, strlen(name)) == 0;
}

/* CUPTI passes on the runtime's own copy of the function's name. */
void implied_launch_note_report(const struct cupti_callback_data *report)
{
    reporting_runtime = (uintptr_t)report->function_name;
    const struct launch_arguments *launch = report->arguments;
    if (launch)
        static_runtimes_note_launch_by_address((uintptr_t)launch->kernel);
}

static const struct place *find(uintptr_t return_address, const struct function *inner)
{
    unsigned count = __atomic_load_n(&places.count, __ATOMIC_ACQUIRE);
    for (const struct place *place = places.list; place < places.list + count; place++) {
        if (place->return_address == return_address && place->inner == inner)
            return place;
    }
    return NULL;
}

/* NULL if `outer` is another function, or there is no room. */
COLD static const struct place *learn(uintptr_t return_address, const struct function *inner,
                                      struct function *outer)
{
    if (!implied_launch_suits(outer->row) ||
        __atomic_load_n(&places.count, __ATOMIC_RELAXED) == LENGTH(places.list))
        return NULL;
    KEEP_ERRNO;
    struct stack functions;
    stack_capture_functions(&functions, 1);
    LOCKED;
    if (places.count == LENGTH(places.list))
        return NULL;
    bool is_implied = function_is_named(inner, "cuLaunchKernel") &&
                      static_runtimes_note_way_to_driver(reporting_runtime, return_address);
    struct place *place = &places.list[places.count];
    *place = (struct place){return_address, functions.count > 0 ? functions.frames[0] : 0, inner,
                            is_implied ? outer : NULL};
    __atomic_store_n(&places.count, places.count + 1, __ATOMIC_RELEASE);
    if (places.count == LENGTH(places.list))
        launch_reports_hold();
    return place;
}

HOT __attribute__((noinline)) void implied_launch_begin(struct thread *thread,
                                                        const struct function *function,
                                                        const struct call_frame *frame)
{
    uint32_t depth = thread->shared->depth;
    struct function *open = depth > 0 ? thread->open_calls[depth - 1].function : NULL;
    bool is_in_runtime = call_is_made_by_runtime(thread, depth);
    if (is_in_runtime && thread->open_calls[depth - 1].stack_position)
        return;
    const struct place *place = find(frame->return_address, function);
    if (!place && is_in_runtime)
        place = learn(frame->return_address, function, open);
    if (!place || !place->outer || depth + 1 >= CUDATRACE_MAX_DEPTH)
        return;
    /* One that CUPTI has begun is ended here too, so that a failure has one stack either way. */
    if (open == place->outer)
        thread->open_calls[depth - 1].stack_position = (uintptr_t)frame;
    else if (!is_in_runtime)
        call_begin(thread, place->outer, 0, 0, (uintptr_t)frame,
                   call_read_start(thread, place->outer));
}

__attribute__((noinline)) static void end_generally(struct thread *thread,
                                                    const struct call_frame *frame, int32_t result)
{
    const struct launch_arguments arguments = launch_words_of_driver(frame);
    call_end(thread, &(struct call){.function = thread->open_calls[frame->depth - 1].function,
                                    .arguments = (const char *)&arguments,
                                    .witness = SEEN_BY_CUPTI,
                                    .depth = frame->depth - 1,
                                    .result = result});
}

HOT __attribute__((noinline, flatten)) void
implied_launch_end(struct thread *thread, const struct call_frame *frame, int32_t result)
{
    const struct function *function = thread->open_calls[frame->depth - 1].function;
    if (result != 0 || __atomic_load_n(&function->awaiting_success, __ATOMIC_RELAXED) ||
        !launch_end_in_runtime(thread, frame->depth - 1, launch_words_of_driver(frame),
                               CUDATRACE_CALL_FROM_CUPTI))
        end_generally(thread, frame, result);
}

/* The runtime's launch that this thread is in, or NULL. */
static struct function *launch_on_stack(void)
{
    unsigned count = __atomic_load_n(&places.count, __ATOMIC_ACQUIRE);
    if (count == 0)
        return NULL;
    KEEP_ERRNO;
    struct stack functions;
    stack_capture_functions(&functions, FRAMES_OF_SEARCH);
    for (unsigned i = 0; i < functions.count; i++) {
        for (const struct place *place = places.list; place < places.list + count; place++) {
            if (place->function_start == functions.frames[i])
                return place->outer;
        }
    }
    return NULL;
}

/* <<<>>> looks its kernel up before the launch. */
void implied_launch_note_kernel_search(uintptr_t caller)
{
    if (launch_on_stack())
        static_runtimes_note_launch_by_address(caller);
}

COLD bool implied_launch_enclose_failure(struct thread *thread, struct call *call)
{
    uint32_t depth = call->depth;
    if (call_is_made_by_runtime(thread, depth) || depth + 1 >= CUDATRACE_MAX_DEPTH ||
        !launch_preparation_includes(call->function))
        return false;
    struct function *launch = launch_on_stack();
    if (!launch)
        return false;
    const struct cudatrace_open_call inner = thread->shared->calls[depth];
    uintptr_t position = thread->open_calls[depth].stack_position;
    call_close(thread, depth);
    call_open(thread, &(struct call){.function = launch, .depth = depth}, position,
              inner.start ?: call_read_start(thread, launch));
    call->depth = depth + 1;
    call->provider = inner.provider;
    call->caller = inner.caller;
    call_open(thread, call, position, inner.start);
    return true;
}

COLD void implied_launch_end_around(struct thread *thread, const struct call *failure)
{
    struct call launch = {.function = thread->open_calls[failure->depth - 1].function,
                          .witness = SEEN_BY_CUPTI,
                          .depth = failure->depth - 1,
                          .result = launch_preparation_result(thread, failure)};
    /* One that goes on is recorded when it reaches the driver. */
    if (launch.result == 0) {
        call_end_close(thread, launch.depth);
        return;
    }
    call_count(thread, launch.function);
    call_end(thread, &launch);
}

#include "process/origins.h"

#include <inttypes.h>

#include "process/object_table.h"
#include "process/python_callers.h"

static struct origins {
    struct hash_ids ids;
    uint32_t *objects; /* by origin */
} origins;

void origins_reset(void)
{
    origins = (struct origins){0};
}

const struct object *object_of_caller(const struct stack *stack, bool skips_runtime)
{
    for (unsigned i = 0; i < stack->count; i++) {
        const struct object *object = objects_find(stack->frames[i]);
        enum cuda_library library = object ? object->name.library : CUDA_LIBRARY_DRIVER;
        if (library != CUDA_LIBRARY_CUPTI && library != CUDA_LIBRARY_DRIVER &&
            !(skips_runtime && library == CUDA_LIBRARY_RUNTIME))
            return object;
    }
    return NULL;
}

uint32_t object_that_called(const struct stack *stack, bool skips_runtime)
{
    LOCKED;
    const struct object *object = object_of_caller(stack, skips_runtime);
    return object ? object->id : 0;
}

uint32_t origin_object(uint32_t origin)
{
    return origin ? origins.objects[origin] : 0;
}

void origin_add_fields(struct record_builder *record, const struct stack *stack, uint32_t python)
{
    stack_add_field(record, stack);
    if (python)
        fields_add(record, FIELD_python, "%" PRIu32, python);
}

uint32_t origin_of(const char *function, const struct stack *stack, uint32_t python)
{
    uint64_t hash = hash_mix(hash_mix(stack_hash(stack), python), (uintptr_t)function);
    LOCKED;
    uint32_t origin = hash_ids_find(&origins.ids, hash);
    if (origin)
        return origin;
    if (!origins.objects)
        origins.objects = guard_allocate(HASH_ID_CAPACITY * sizeof *origins.objects);
    if (!origins.objects || !(origin = hash_ids_add(&origins.ids, hash, ALLOTMENT_STACKS)))
        return 0;
    origins.objects[origin] = object_that_called(stack, true);

    struct record_builder *record = writer_begin(CUDATRACE_RECORD_ORIGIN);
    fields_add(record, FIELD_id, "%" PRIu32, origin);
    fields_add(record, FIELD_function, "%s", function);
    fields_add(record, FIELD_object, "%" PRIu32, origins.objects[origin]);
    origin_add_fields(record, stack, python);
    writer_end(ALLOTMENT_STACKS);
    return origin;
}

uint32_t origin_here_in(const char *function)
{
    struct stack stack;
    stack_capture(&stack);
    return origin_of(function, &stack, python_stack_here());
}

uint32_t origin_here(const struct thread *thread)
{
    return origin_here_in(thread->open_calls[0].function->name);
}

static uint32_t origin_of_caller(const struct thread *thread, const struct call *call,
                                 uint32_t python)
{
    /* CUPTI gives no return address, but a static runtime is part of its caller. */
    struct stack stack;
    stack.count = 1;
    stack.frames[0] = thread->shared->calls[0].caller ?: call->caller;
    return origin_of(thread->open_calls[0].function->name, &stack, python);
}

uint32_t origin_here_sparingly(const struct thread *thread, const struct call *call)
{
    return ration_take(&call->function->walks) ? origin_here(thread)
                                               : origin_of_caller(thread, call, 0);
}

uint32_t origin_with_python(struct thread *thread, const struct call *call)
{
    struct python_callers python = python_callers_find(thread);
    return python.own || python.waiting
               ? origin_of_caller(thread, call, python.own ?: python.waiting)
               : origin_here_sparingly(thread, call);
}

struct moment moment_at(const struct thread *thread, uint32_t origin)
{
    return (struct moment){arch_ticks(), thread->shared->thread, origin};
}

void moment_add_fields(struct record_builder *record, struct moment_keys keys, struct moment moment)
{
    if (!moment.ticks)
        return;
    fields_add(record, keys.origin, "%" PRIu32, moment.origin);
    fields_add(record, keys.ticks, "%" PRIu64, moment.ticks);
    fields_add(record, keys.thread, "%" PRIu32, moment.thread);
}

bool is_made_by_nvidia_library(const struct stack *stack)
{
    LOCKED;
    const struct object *caller = object_of_caller(stack, true);
    return caller && cuda_library_is_high_level(caller->name.library);
}

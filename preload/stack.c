#include "stack.h"

#include <inttypes.h>
#include <unwind.h>

#include "guard.h"
#include "objects.h"

/* The linker's marks for the two ends of the preload. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    struct stack *stack = data;
    uintptr_t address = _Unwind_GetIP(context);
    bool is_ours = address >= (uintptr_t)__ehdr_start && address < (uintptr_t)__etext;
    if (address && !is_ours)
        stack->frames[stack->count++] = address;
    return stack->count < STACK_CAPACITY ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* The unwinder is linked in: glibc's backtrace would load libgcc_s into the program. */
void stack_capture(struct stack *stack)
{
    stack->count = 0;
    if (guard_is_locked())
        return;
    objects_refresh(OBJECTS_ANY_TIME);
    FORK_DELAYED;
    _Unwind_Backtrace(add_frame, stack);
}

uint64_t stack_hash(const struct stack *stack)
{
    uint64_t hash = 0;
    for (unsigned i = 0; i < stack->count; i++)
        hash = (hash ^ stack->frames[i]) * 0x9e3779b97f4a7c15;
    return hash;
}

void stack_add_field(struct record_builder *record, const struct stack *stack)
{
    if (stack->count == 0)
        return;
    fields_add(record, "stack=%" PRIxPTR, stack->frames[0]);
    for (unsigned i = 1; i < stack->count; i++)
        fields_extend(record, " %" PRIxPTR, stack->frames[i]);
}

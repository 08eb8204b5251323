/* The two halves of any hooked call. */
#pragma once

#include "process/call.h"
#include "process/hooks.h"

#define TAIL_JUMP (-1)

struct hook_target {
    void *real;
    intptr_t stack_words; /* or TAIL_JUMP, for a call that is not to be left */
};

static inline struct call call_in(const struct hook *hook, const struct call_frame *frame)
{
    return (struct call){.function = hook->function,
                         .arguments = (const char *)frame,
                         .depth = frame->depth,
                         .provider = hook->provider,
                         .caller = frame->return_address};
}

struct hook_target hook_enter(struct call_frame *frame, struct hook *hook);
void hook_leave(struct call_frame *frame);

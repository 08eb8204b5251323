/* The two halves of a hooked call, which the trampoline calls. */
#pragma once

#include <unwind.h>

#include "process/hooks.h"

struct hook_target {
    void *real;
    intptr_t stack_words; /* or -1 for a jump, after which hook_leave is not called */
};

struct hook_target hook_enter(struct call_frame *frame, struct hook *hook);
void hook_leave(struct call_frame *frame);

/* The trampoline's personality routine: an exception or a cancellation is passing through. */
_Unwind_Reason_Code hook_unwound(int version, _Unwind_Action actions);

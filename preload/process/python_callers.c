#include "process/python_callers.h"

#include <stdio.h>
#include <string.h>

#include "base/guard.h"
#include "base/macros.h"
#include "base/ration.h"
#include "common/proc.h"
#include "process/python_interpreter.h"
#include "process/python_stack.h"

#define BACKWARD_THREAD_NAME "pt_autograd"

/* Another thread's stack is too costly to read for each pass. But a pass that starts from a loss
 * first launches a kernel on the thread that asks for it, which gives the stack for nothing. */
HOT_DATA static struct passes {
    const struct thread *next_waiter; /* it has just launched that kernel */
    uint32_t next_stack;
    const struct thread *waiter;
    uint64_t waiter_calls; /* the pass lasts for as long as the waiter makes no call */
    uint32_t stack;
    struct ration readings;
} passes;

void python_callers_reset(void)
{
    passes = (struct passes){0};
}

/* A seccomp filter that was there before the preload may kill for prctl. */
static bool has_backward_name(void)
{
    if (!python_main_thread())
        return false;
    LOCKED;
    char path[64];
    char name[16];
    snprintf(path, sizeof path, "/proc/self/task/%u/comm", guard_thread_id());
    proc_read(path, name, sizeof name);
    return strncmp(name, BACKWARD_THREAD_NAME, strlen(BACKWARD_THREAD_NAME)) == 0;
}

static bool runs_backward_passes(struct thread *thread)
{
    if (UNLIKELY(!thread->history.is_name_known)) {
        thread->history.is_name_known = true;
        thread->history.runs_backward_passes = has_backward_name();
    }
    return thread->history.runs_backward_passes;
}

uint32_t python_stack_here(void)
{
    uint32_t own = python_stack_of_event();
    struct thread *thread = thread_if_known();
    if (own || !thread || !runs_backward_passes(thread))
        return own;
    return python_stack_awaiting_backward(STACK_OF_EVENT);
}

static uint64_t calls_of(const struct thread *thread)
{
    return thread ? __atomic_load_n(&thread->call_count, __ATOMIC_RELAXED) : 0;
}

static bool is_same_pass(void)
{
    const struct thread *waiter = __atomic_load_n(&passes.waiter, __ATOMIC_ACQUIRE);
    return waiter && !__atomic_load_n(&passes.next_waiter, __ATOMIC_RELAXED) &&
           calls_of(waiter) == __atomic_load_n(&passes.waiter_calls, __ATOMIC_RELAXED);
}

static void begin_pass(void)
{
    const struct thread *waiter = __atomic_exchange_n(&passes.next_waiter, NULL, __ATOMIC_ACQUIRE);
    uint32_t stack = waiter ? __atomic_load_n(&passes.next_stack, __ATOMIC_RELAXED) : 0;
    if (!waiter && (waiter = python_main_thread()) && ration_take(&passes.readings))
        stack = python_stack_awaiting_backward(STACK_OF_WORK);
    __atomic_store_n(&passes.stack, stack, __ATOMIC_RELAXED);
    __atomic_store_n(&passes.waiter_calls, calls_of(waiter), __ATOMIC_RELAXED);
    __atomic_store_n(&passes.waiter, waiter, __ATOMIC_RELEASE);
}

HOT __attribute__((noinline)) struct python_callers python_callers_find(struct thread *thread)
{
    KEEP_ERRNO;
    uint32_t own = python_stack_of_work(&thread->python_trail);
    if (runs_backward_passes(thread)) {
        if (!is_same_pass())
            begin_pass();
        return (struct python_callers){own, __atomic_load_n(&passes.stack, __ATOMIC_RELAXED), true};
    }
    if (own && python_stack_starts_backward(own)) {
        __atomic_store_n(&passes.next_stack, own, __ATOMIC_RELAXED);
        __atomic_store_n(&passes.next_waiter, thread, __ATOMIC_RELEASE);
    } else if (own && __atomic_load_n(&passes.next_waiter, __ATOMIC_RELAXED) == thread) {
        /* That pass had no work for the GPU. */
        __atomic_store_n(&passes.next_waiter, NULL, __ATOMIC_RELAXED);
    }
    return (struct python_callers){.own = own};
}

#include "watch/contexts.h"

#include <inttypes.h>

#include "process/arguments.h"
#include "process/origins.h"
#include "watch/captures.h"
#include "watch/driver.h"
#include "watch/resources.h"

struct context {
    uintptr_t handle;
    int device;
    unsigned retains;
    bool is_primary;
    bool is_gone;
};

/* By number. Entries are only added, so that a thread can look without the lock. */
static struct context contexts[CONTEXT_CAPACITY];
static uint16_t last_number;

void contexts_reset(void)
{
    last_number = 0;
}

int contexts_device(uint16_t context)
{
    return context ? contexts[context].device : -1;
}

uintptr_t contexts_next_live(uint16_t *number)
{
    LOCKED;
    while (*number < last_number) {
        if (!contexts[++*number].is_gone)
            return contexts[*number].handle;
    }
    return 0;
}

uint16_t contexts_number(uintptr_t handle)
{
    uint16_t number = handle ? __atomic_load_n(&last_number, __ATOMIC_ACQUIRE) : 0;
    while (number && contexts[number].handle != handle)
        number--;
    return number;
}

static uint16_t add(struct context context, struct moment made)
{
    LOCKED;
    uint16_t number = contexts_number(context.handle);
    if (number && !contexts[number].is_gone)
        return number;
    number = last_number + 1;
    if (number == CONTEXT_CAPACITY) {
        writer_note_full("contexts", false);
        return 0;
    }
    contexts[number] = context;
    __atomic_store_n(&last_number, number, __ATOMIC_RELEASE);

    struct record_builder *record = writer_begin(CUDATRACE_RECORD_CONTEXT);
    fields_add(record, FIELD_number, "%u", number);
    fields_add(record, FIELD_handle, "%#" PRIxPTR, context.handle);
    if (context.device >= 0)
        fields_add(record, FIELD_device, "%d", context.device);
    fields_add(record, FIELD_primary, "%d", context.is_primary);
    moment_add_fields(record, MOMENT_KEYS(made), made);
    writer_end(ALLOTMENT_STATE);
    return number;
}

static void end(struct thread *thread, uint16_t number)
{
    if (!number || contexts[number].is_gone)
        return;
    struct moment gone = moment_at(thread, origin_here(thread));
    LOCKED;
    contexts[number].is_gone = true;
    resources_end_context(number, gone);
    captures_end_context(number);
    struct record_builder *record = writer_begin(CUDATRACE_RECORD_CONTEXT);
    fields_add(record, FIELD_number, "%u", number);
    moment_add_fields(record, MOMENT_KEYS(gone), gone);
    writer_end(ALLOTMENT_STATE);
}

static uintptr_t current_handle(void)
{
    void *handle = NULL;
    return driver.get_context && driver.get_context(&handle) == 0 ? (uintptr_t)handle : 0;
}

uint16_t contexts_current(struct thread *thread)
{
    uintptr_t handle = current_handle();
    uint16_t number = thread->history.context;
    if (contexts[number].handle != handle || contexts[number].is_gone)
        number = contexts_number(handle);
    if (handle && (!number || contexts[number].is_gone)) {
        /* A primary context comes back after a reset, and a green one is made elsewhere. */
        struct context context = {handle, -1, contexts[number].retains, contexts[number].is_primary,
                                  false};
        if (driver.get_context_device)
            driver.get_context_device(&context.device);
        number = add(context, (struct moment){0});
    }
    return thread->history.context = number;
}

static void observe_switch(struct thread *thread, const struct call *call)
{
    struct thread_history *history = &thread->history;
    uint16_t number = contexts_number(current_handle());
    if (number == history->context)
        return;
    history->previous_context = history->context;
    history->context = number;
    history->context_switch = moment_at(thread, origin_here_sparingly(thread, call));
}

static void observe_create(struct thread *thread, const struct call *call)
{
    int device = (int)call_argument(call, call->function->source_count - 1U);
    add((struct context){.handle = arguments_output(call, 0), .device = device},
        moment_at(thread, origin_here(thread)));
    observe_switch(thread, call);
}

static void observe_destroy(struct thread *thread, const struct call *call)
{
    end(thread, contexts_number(call_argument(call, 0)));
    observe_switch(thread, call);
}

static void observe_retain(struct thread *thread, const struct call *call)
{
    uintptr_t handle = arguments_output(call, 0);
    uint16_t number = contexts_number(handle);
    if (!number || contexts[number].is_gone)
        number = add((struct context){handle, (int)call_argument(call, 1), contexts[number].retains,
                                      true, false},
                     moment_at(thread, origin_here(thread)));
    if (number)
        __atomic_add_fetch(&contexts[number].retains, 1, __ATOMIC_RELAXED);
    /* The runtime makes the context current first, when it has no number yet. */
    observe_switch(thread, call);
}

static uint16_t primary_of(const struct call *call)
{
    uint16_t number = __atomic_load_n(&last_number, __ATOMIC_ACQUIRE);
    while (number &&
           !(contexts[number].is_primary && contexts[number].device == (int)call_argument(call, 0)))
        number--;
    return number;
}

static void observe_release(struct thread *thread, const struct call *call)
{
    uint16_t number = primary_of(call);
    if (number && contexts[number].retains &&
        __atomic_sub_fetch(&contexts[number].retains, 1, __ATOMIC_RELAXED) == 0)
        end(thread, number);
}

static void observe_reset(struct thread *thread, const struct call *call)
{
    end(thread, primary_of(call));
}

void contexts_describe(struct thread *thread, int status, struct record_builder *details)
{
    /* With no driver to answer, a question would only add to the program's log. */
    bool has_driver = status != STATUS_UNLOADING && status != STATUS_NOT_INITIALIZED;
    const struct thread_history *history = &thread->history;
    fields_add(details, FIELD_context, "%u",
               has_driver && last_number ? contexts_number(current_handle()) : history->context);
    if (history->context_switch.ticks)
        fields_add(details, FIELD_previous_context, "%u", history->previous_context);
    moment_add_fields(details, MOMENT_KEYS(switched), history->context_switch);
}

const struct observer context_observers[] = {
    {"cuCtxCreate", observe_create, AFTER_SUCCESS},
    {"cuCtxDestroy", observe_destroy, AFTER_SUCCESS},
    {"cuCtxSetCurrent", observe_switch, AFTER_SUCCESS},
    {"cuCtxPushCurrent", observe_switch, AFTER_SUCCESS},
    {"cuCtxPopCurrent", observe_switch, AFTER_SUCCESS},
    {"cuDevicePrimaryCtxRetain", observe_retain, AFTER_SUCCESS},
    {"cuDevicePrimaryCtxRelease", observe_release, AFTER_SUCCESS},
    {"cuDevicePrimaryCtxReset", observe_reset, AFTER_SUCCESS},
    {0},
};

/* The calls with which a program starts to use the driver. */
#include <inttypes.h>

#include "arguments.h"
#include "cupti.h"
#include "driver.h"
#include "identity.h"
#include "objects.h"
#include "origins.h"
#include "proc_address.h"
#include "publisher.h"

static bool is_in_hooked_runtime(uintptr_t address)
{
    LOCKED;
    const struct object *object = objects_find(address);
    return object && object->name.library == CUDA_LIBRARY_RUNTIME && object->edited_symbols;
}

/* A forked child cannot use CUDA, and this is the call that its report will name. */
static void record_initialiser(const struct thread *thread)
{
    {
        LOCKED;
        if (!identity_note_initialised())
            return;
    }
    uint32_t origin = origin_here(thread);
    LOCKED;
    fields_add(writer_begin(CUDATRACE_RECORD_INITIALISED), "origin=%" PRIu32, origin);
    writer_end(BUDGET_STATE);
}

static void observe_init(struct thread *thread, const struct call *call)
{
    static uint32_t recorded_generation;
    /* Programs often set CUDA_VISIBLE_DEVICES themselves, just before this. */
    if (__atomic_exchange_n(&recorded_generation, guard_generation(), __ATOMIC_RELAXED) !=
        guard_generation()) {
        LOCKED;
        identity_record_environment();
    }
    if (call->has_failed)
        return;
    record_initialiser(thread);
    publisher_keep_up(); /* the driver has threads of its own by now */
    driver_initialised(call->provider);
    /* Every copy of the runtime calls cuInit itself, so until a caller that is not a hooked
     * runtime shows up, CUPTI has nothing to add. */
    if (!is_in_hooked_runtime(call->caller))
        cupti_start(call->caller);
}

static void observe_version(UNUSED struct thread *thread, const struct call *call)
{
    driver_record_version(call->provider, (int)arguments_output(call, 0));
}

static void observe_lookup(UNUSED struct thread *thread, const struct call *call)
{
    proc_address_wrap(call);
}

const struct observer start_observers[] = {
    {"cuInit", observe_init, AFTER_ANY},
    {"cuDriverGetVersion", observe_version, AFTER_SUCCESS},
    {"cuGetProcAddress", observe_lookup, AFTER_SUCCESS},
    {0},
};

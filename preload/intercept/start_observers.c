#include "intercept/start_observers.h"

#include <inttypes.h>

#include "base/settings.h"
#include "intercept/cupti.h"
#include "intercept/driver_imports.h"
#include "intercept/implied_launch.h"
#include "intercept/proc_address.h"
#include "intercept/python_endings.h"
#include "intercept/static_runtimes.h"
#include "process/arguments.h"
#include "process/identity.h"
#include "process/object_table.h"
#include "process/origins.h"
#include "store/publisher.h"
#include "watch/core_settings.h"
#include "watch/driver.h"

static enum cuda_library hooked_library_at(uintptr_t address)
{
    LOCKED;
    return object_hooked_library(objects_find(address));
}

/* Every copy of the runtime calls cuInit itself, and CUPTI has nothing to add to a hooked one. It
 * slows them all, which is too much to pay for one that works only inside hooked calls, or whose
 * library logs its failures. `run` and `check` pay it for a runtime that refuses launches itself,
 * and for TensorRT's, whose own calls are what a baseline names. */
static void listen_to_runtime(uintptr_t caller)
{
    enum cuda_library library = hooked_library_at(caller);
    if (library == CUDA_LIBRARY_RUNTIME)
        return;
    bool works_unseen = !cuda_library_is_high_level(library) || library == CUDA_LIBRARY_NCCL ||
                        (library == CUDA_LIBRARY_TENSORRT && !settings.hears_tensorrt);
    bool is_wanted_by_launcher = *settings.launcher_file && (library == CUDA_LIBRARY_TENSORRT ||
                                                             static_runtimes_may_be_old(caller));
    if (works_unseen || is_wanted_by_launcher || settings.watches_every_runtime)
        cupti_start(caller);
    else if (!cupti_is_listening())
        writer_note_gap_once("library-runtimes");
}

static void listen_to_driver(uint32_t provider)
{
    bool is_abort_caught = driver_imports_catch(provider);
    if (settings.dumps_core && is_abort_caught)
        core_settings_apply();
    else if (settings.dumps_core)
        writer_note_gap("no-core",
                        "this driver ends a process in a way that cudatrace cannot catch");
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
    fields_add(writer_begin(CUDATRACE_RECORD_INITIALISED), FIELD_origin, "%" PRIu32, origin);
    writer_end(ALLOTMENT_STATE);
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
    python_endings_watch();
    if (call->has_failed)
        return;
    record_initialiser(thread);
    /* The driver has threads of its own by now. */
    writer_start_heartbeat();
    publisher_keep_up();
    if (driver_initialised(call->provider))
        listen_to_driver(call->provider);
    listen_to_runtime(call->caller);
    static_runtimes_note_init(call->caller);
    cupti_switch_launch_reports();
}

static void observe_version(UNUSED struct thread *thread, const struct call *call)
{
    driver_record_version(call->provider, (int)arguments_output(call, 0));
}

static void record_runtime(uintptr_t caller)
{
    LOCKED;
    struct object *object = objects_find(caller);
    if (!object || object->runtime_generation == guard_generation())
        return;
    object->runtime_generation = guard_generation();
    fields_add(writer_begin(CUDATRACE_RECORD_RUNTIME), FIELD_object, "%" PRIu32, object->id);
    writer_end(ALLOTMENT_OBJECTS);
}

/* Every copy of the runtime makes this call. */
static void observe_export_table(UNUSED struct thread *thread, const struct call *call)
{
    record_runtime(call->caller);
    static_runtimes_note_export_table(call->caller);
    cupti_switch_launch_reports();
}

static void observe_kernel_search(UNUSED struct thread *thread, const struct call *call)
{
    static_runtimes_note_kernel_search(call->caller, call->has_failed);
    implied_launch_note_kernel_search(call->caller);
    cupti_switch_launch_reports();
}

/* A runtime asks for a kernel's name just before it has a launch reported. */
static void observe_moment_between_launches(UNUSED struct thread *thread,
                                            UNUSED const struct call *call)
{
    cupti_switch_launch_reports();
}

static void observe_choice_of_device(struct thread *thread, UNUSED const struct call *call)
{
    thread->history.has_chosen_device = true;
}

static void before_core_setting(UNUSED struct thread *thread, const struct call *call)
{
    core_settings_withdraw((unsigned)call_argument(call, 0));
    if (cupti_is_listening())
        cupti_step_aside(0);
}

static void observe_limit(UNUSED struct thread *thread, const struct call *call)
{
    if (call_argument(call, 0) == LIMIT_STACK_SIZE)
        core_settings_note_stack_limit(call_argument(call, 1));
}

const struct observer start_observers[] = {
    {"cuInit", observe_init, AFTER_ANY},
    {"cuDriverGetVersion", observe_version, AFTER_SUCCESS},
    {"cuGetProcAddress", proc_address_observe, AFTER_SUCCESS},
    {"cuGetExportTable", observe_export_table, AFTER_ANY},
    {"cuLibraryLoadData", observe_kernel_search, AFTER_ANY},
    {"cuLibraryGetKernel", observe_kernel_search, AFTER_ANY},
    {"cuKernelGetName", observe_moment_between_launches, AFTER_SUCCESS},
    {"cuStreamSynchronize", observe_moment_between_launches, AFTER_SUCCESS},
    {"cuCtxSynchronize", observe_moment_between_launches, AFTER_SUCCESS},
    {"cudaSetDevice", observe_choice_of_device, AFTER_SUCCESS},
    {"cuCoredumpSetAttribute*", before_core_setting, BEFORE},
    {"cuCtxSetLimit", observe_limit, AFTER_SUCCESS},
    {0},
};

#include "intercept/static_runtimes.h"

#include <string.h>

#include "base/guard.h"
#include "intercept/launch_reports.h"
#include "process/object_table.h"

#define FIRST_VERSION_THAT_PASSES_ALL_ON 13000
#define VERSION_OF_CUINIT 2000

static bool holds_reports_for_good;

static bool has_started_runtime(const struct object *object)
{
    return object && object->runtime.has_initialised_driver && object->runtime_generation;
}

static bool is_new_enough(const struct object *object)
{
    return object->runtime.newest_lookup >= FIRST_VERSION_THAT_PASSES_ALL_ON;
}

/* The compilers make a runtime's two calls without having one. */
static bool may_have_static_runtime(const struct object *object)
{
    enum cuda_library library = object->name.library;
    return library != CUDA_LIBRARY_NVRTC && library != CUDA_LIBRARY_NVJITLINK &&
           object_hooked_library(object) != CUDA_LIBRARY_RUNTIME;
}

/* NULL if the code is not in one. */
static struct object *static_runtime_at(uintptr_t address)
{
    struct object *object = objects_find(address);
    return has_started_runtime(object) && may_have_static_runtime(object) ? object : NULL;
}

bool static_runtimes_may_be_old(uintptr_t caller)
{
    LOCKED;
    const struct object *object = objects_find(caller);
    return !object || (may_have_static_runtime(object) && !is_new_enough(object));
}

/* A runtime asks for each function by the version that brought it, starting with cuInit. The rest
 * of its object may look functions up too, before and after. */
void static_runtimes_note_lookup(struct object *object, const char *symbol, unsigned version)
{
    if (!object || has_started_runtime(object))
        return;
    bool is_first = version == VERSION_OF_CUINIT && strcmp(symbol, "cuInit") == 0;
    if (is_first || version > object->runtime.newest_lookup)
        object->runtime.newest_lookup = version;
}

static void hold_for_good(void)
{
    if (!__atomic_exchange_n(&holds_reports_for_good, true, __ATOMIC_RELAXED))
        launch_reports_hold();
}

void static_runtimes_note_export_table(uintptr_t caller)
{
    LOCKED;
    struct object *object = static_runtime_at(caller);
    if (object && !is_new_enough(object))
        hold_for_good();
}

void static_runtimes_note_init(uintptr_t caller)
{
    LOCKED;
    struct object *object = objects_find(caller);
    if (object)
        object->runtime.has_initialised_driver = true;
    static_runtimes_note_export_table(caller);
}

void static_runtimes_note_kernel_search(uintptr_t caller, bool has_failed)
{
    LOCKED;
    struct object *object = static_runtime_at(caller);
    if (!object)
        return;
    launch_reports_renew();
    /* A failure inside one of NVIDIA's libraries shows in the library's own call. */
    if (cuda_library_is_high_level(object->name.library))
        return;
    if (has_failed)
        hold_for_good();
    if (object->runtime.way == WAY_UNUSED) {
        object->runtime.way = WAY_AWAITED;
        launch_reports_hold();
    }
}

/* <<<>>> passes the driver's handle, which is on the heap and never null. A kernel's own address
 * shows a program that calls cudaLaunchKernel itself, perhaps from a table with holes. */
void static_runtimes_note_launch_by_address(uintptr_t address)
{
    if (__atomic_load_n(&holds_reports_for_good, __ATOMIC_RELAXED))
        return;
    LOCKED;
    const struct object *object = static_runtime_at(address);
    if (object && !cuda_library_is_high_level(object->name.library))
        hold_for_good();
}

bool static_runtimes_note_way_to_driver(uintptr_t runtime, uintptr_t caller)
{
    LOCKED;
    struct object *object = objects_find(runtime);
    /* A library that wraps the driver makes everyone's launches from one place. */
    if (!object || object != objects_find(caller) || !is_new_enough(object)) {
        hold_for_good();
        return false;
    }
    if (object->runtime.way == WAY_AWAITED)
        launch_reports_release();
    object->runtime.way = WAY_KNOWN;
    return true;
}

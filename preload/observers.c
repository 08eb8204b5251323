#include "observers.h"

#include "arguments.h"
#include "cupti.h"
#include "driver.h"
#include "identity.h"
#include "kernels.h"
#include "objects.h"
#include "proc_address.h"
#include "support/array.h"

static bool is_in_hooked_runtime(uintptr_t address)
{
    LOCKED;
    const struct object *object = objects_find(address);
    return object && object->name.library == CUDA_LIBRARY_RUNTIME && object->edited_symbols;
}

static void observe_init(const struct call *call)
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
    driver_initialised(call->provider);
    /* Every copy of the runtime calls cuInit itself, so until a caller that is not a hooked
     * runtime shows up, CUPTI has nothing to add. */
    if (!is_in_hooked_runtime(call->caller))
        cupti_start(call->caller);
}

static void observe_version(const struct call *call)
{
    driver_record_version(call->provider, (int)arguments_output(call, 0));
}

static void observe_register(const struct call *call)
{
    kernels_register(call_argument(call, 1), KERNEL_HOST_FUNCTION,
                     (const char *)call_argument(call, 3));
}

static void add_named(const struct call *call, enum kernel_kind kind)
{
    const char *name = (const char *)call_argument(call, 2);
    if (name)
        kernels_add_named(arguments_output(call, 0), kind, name, call_argument(call, 1));
}

static void observe_module_function(const struct call *call)
{
    add_named(call, KERNEL_FUNCTION);
}

static void observe_library_kernel(const struct call *call)
{
    add_named(call, KERNEL_CONTEXTLESS);
}

static void observe_kernel_function(const struct call *call)
{
    kernels_add_alias(arguments_output(call, 0), KERNEL_FUNCTION, call_argument(call, 1));
}

static void observe_runtime_handle(const struct call *call)
{
    kernels_add_alias(arguments_output(call, 0), KERNEL_UNKNOWN, call_argument(call, 1));
}

static void register_each(const struct call *call, enum kernel_kind kind)
{
    const uintptr_t *handles = (const uintptr_t *)call_argument(call, 0);
    for (uint64_t i = 0; handles && i < call_argument(call, 1); i++)
        kernels_register(handles[i], kind, NULL);
}

static void observe_module_functions(const struct call *call)
{
    register_each(call, KERNEL_FUNCTION);
}

static void observe_library_kernels(const struct call *call)
{
    register_each(call, KERNEL_CONTEXTLESS);
}

void observers_attach(struct function *function)
{
    static const struct {
        const char *name;
        void (*observe)(const struct call *call);
        bool observes_failures;
    } observers[] = {
        {"cuInit", observe_init, true},
        {"cuDriverGetVersion", observe_version, false},
        {"cuGetProcAddress", proc_address_wrap, false},
        {"cuGetProcAddress_v2", proc_address_wrap, false},
        {"__cudaRegisterFunction", observe_register, false},
        {"cuModuleGetFunction", observe_module_function, false},
        {"cuLibraryGetKernel", observe_library_kernel, false},
        {"cuKernelGetFunction", observe_kernel_function, false},
        {"__cudaGetKernel", observe_runtime_handle, false},
        {"cudaGetKernel", observe_runtime_handle, false},
        {"cuModuleEnumerateFunctions", observe_module_functions, false},
        {"cuLibraryEnumerateKernels", observe_library_kernels, false},
    };
    for (size_t i = 0; i < LENGTH(observers); i++) {
        if (strcmp(function->name, observers[i].name) == 0) {
            function->observe = observers[i].observe;
            function->observes_failures = observers[i].observes_failures;
        }
    }
}

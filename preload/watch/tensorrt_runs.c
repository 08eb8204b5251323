#include "watch/tensorrt_runs.h"

#include <inttypes.h>

#include "common/hash.h"
#include "process/call_sites.h"
#include "process/origins.h"
#include "process/python_callers.h"
#include "process/python_interpreter.h"
#include "process/triage.h"
#include "process/virtual_methods.h"
#include "watch/launch_series.h"
#include "watch/nvtx.h"
#include "watch/tensorrt_calls.h"
#include "watch/tensorrt_records.h"

#define MAX_NAME_BYTES 256

/* A call of a context's method that is under way. */
struct execution {
    struct method_call call;
    struct execution_context *context; /* NULL if the call is not followed */
    struct tensor_query query;
    struct engine_run outer; /* a plugin may run another engine */
};

/* Returns the thread, inside the guard; or NULL if the call is not followed. */
static struct thread *begin(struct execution *execution, const void *self, const char *name,
                            enum method_family family)
{
    struct execution_context *context = tensorrt_objects_find(self);
    struct thread *thread = context ? tensorrt_enter(execution) : NULL;
    *execution = (struct execution){0};
    if (!thread)
        return NULL;
    execution->call = (struct method_call){name, family, context->version, arch_ticks(), 0};
    if (context->runner == thread ||
        tensorrt_call_lacks_engine(thread, &execution->call, context)) {
        guard_leave();
        return NULL;
    }
    execution->query.context = execution->context = context;
    return thread;
}

/* What a setter was given. */
struct setting {
    const char *name; /* NULL if it took the index of a binding */
    int binding;
    const void *shape; /* NULL if it took an address */
    uintptr_t address;
};

static void begin_setting(struct execution *execution, const void *self, const char *name,
                          enum method_family family)
{
    KEEP_ERRNO;
    if (begin(execution, self, name, family))
        guard_leave();
}

static struct tensorrt_shape read_shape(const struct execution *execution, const void *shape)
{
    return execution->call.version < TENSORRT_10 ? tensorrt_shape_widen(shape)
                                                 : *(const struct tensorrt_shape *)shape;
}

/* TensorRT has read the name by now, unless it is NULL. */
static uint64_t hash_subject(const struct setting *setting)
{
    return setting->name
               ? hash_bytes(HASH_START, setting->name, strnlen(setting->name, MAX_NAME_BYTES))
               : (uint32_t)setting->binding;
}

static void note_change(const struct execution *execution, const struct setting *setting)
{
    uint64_t hash = hash_mix(execution->context->changes + 1, execution->call.subject);
    if (setting->shape) {
        struct tensorrt_shape shape = read_shape(execution, setting->shape);
        execution->context->has_shapes_by_index = !setting->name;
        for (int i = 0; i < shape.rank && i < TENSORRT_MAX_RANK; i++)
            hash = hash_mix(hash, (uint64_t)shape.extents[i]);
    }
    execution->context->changes = hash_mix(hash, setting->address);
}

static void record_refusal(struct thread *thread, struct execution *execution,
                           const struct setting *setting)
{
    struct execution_context *context = execution->context;
    struct record_builder record;
    tensorrt_call_begin_failure(&record, thread, &execution->call, context);
    if (setting->name)
        fields_add_at_most(&record, FIELD_name, MAX_NAME_BYTES, "%s", setting->name);
    else if ((uint32_t)setting->binding < context->binding_count)
        fields_add(&record, FIELD_number, "%" PRIu32,
                   (uint32_t)setting->binding % context->tensor_count);
    if (setting->shape) {
        struct tensorrt_shape shape = read_shape(execution, setting->shape);
        tensorrt_shape_add_field(&record, FIELD_shape, &shape);
    } else {
        fields_add(&record, FIELD_address, "%#" PRIxPTR, setting->address);
    }
    tensorrt_record_end(&record);
    execution->query.subject = setting->name;
    if (!context->runner)
        tensorrt_tensors_record(&execution->query, execution->call.start);
}

static bool end_setting(struct execution *execution, struct setting setting, bool has_succeeded)
{
    KEEP_ERRNO;
    struct thread *thread = execution->context ? tensorrt_enter(execution) : NULL;
    if (!thread)
        return has_succeeded;
    execution->call.subject = hash_subject(&setting);
    if (has_succeeded) {
        note_change(execution, &setting);
        tensorrt_call_note_success(thread, &execution->call, execution->context);
    } else {
        record_refusal(thread, execution, &setting);
    }
    guard_leave();
    return has_succeeded;
}

static bool set_shape(void *self, const char *name, const void *shape)
{
    __auto_type real = REAL_METHOD(self, set_shape);
    struct execution execution;
    begin_setting(&execution, self, "setInputShape", FAMILY_SHAPE);
    return end_setting(&execution, (struct setting){name, -1, shape, 0}, real(self, name, shape));
}

static bool set_binding_shape(void *self, int binding, struct tensorrt_narrow_shape shape)
{
    __auto_type real = REAL_METHOD(self, set_binding_shape);
    struct execution execution;
    begin_setting(&execution, self, "setBindingDimensions", FAMILY_SHAPE);
    return end_setting(&execution, (struct setting){NULL, binding, &shape, 0},
                       real(self, binding, shape));
}

typedef bool address_setter(void *self, const char *name, uintptr_t address);

static bool set_any_address(address_setter *real, const char *method, void *self, const char *name,
                            uintptr_t address)
{
    struct execution execution;
    begin_setting(&execution, self, method, FAMILY_ADDRESS);
    return end_setting(&execution, (struct setting){name, -1, NULL, address},
                       real(self, name, address));
}

static bool set_address(void *self, const char *name, uintptr_t address)
{
    return set_any_address(REAL_METHOD(self, set_address), "setTensorAddress", self, name, address);
}

static bool set_input_address(void *self, const char *name, uintptr_t address)
{
    return set_any_address(REAL_METHOD(self, set_input_address), "setInputTensorAddress", self,
                           name, address);
}

static bool set_output_address(void *self, const char *name, uintptr_t address)
{
    return set_any_address(REAL_METHOD(self, set_output_address), "setOutputTensorAddress", self,
                           name, address);
}

static void record_sharing(struct thread *thread, const struct execution *execution)
{
    struct execution_context *context = execution->context;
    if (__atomic_exchange_n(&context->is_shared, true, __ATOMIC_RELAXED))
        return;
    struct record_builder record;
    triage_note_failure();
    tensorrt_call_begin_record(&record, thread, &execution->call, context, "shared");
    moment_add_fields(&record, MOMENT_KEYS(used), context->last_run);
    fields_add(&record, FIELD_used_python, "%" PRIu32, context->last_python);
    tensorrt_record_end(&record);
}

static void begin_run(struct execution *execution, const void *self, const char *name)
{
    KEEP_ERRNO;
    struct thread *thread = begin(execution, self, name, FAMILY_RUN);
    if (!thread)
        return;
    struct execution_context *context = execution->context;
    uint32_t python = python_is_absent() ? 0 : python_callers_find(thread).own;
    uint32_t origin = python ? 0 : call_site_at(thread, execution, name);
    const struct thread *nobody = NULL;
    if (__atomic_compare_exchange_n(&context->runner, &nobody, thread, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED)) {
        context->last_run = (struct moment){execution->call.start, thread->shared->thread, origin};
        context->last_python = python;
    } else {
        record_sharing(thread, execution);
    }
    launch_series_end(thread);
    execution->outer = thread->history.engine_run;
    thread->history.engine_run = (struct engine_run){context->library, origin, python, false, 0};
    guard_leave();
}

/* Each kind of oddity is recorded once for a context, and a check is made only after a change. */
static void check_tensors(struct thread *thread, const struct execution *execution)
{
    struct execution_context *context = execution->context;
    uint64_t changes = context->changes ?: context->checked_changes;
    uint64_t state = tensorrt_tensors_state(&execution->query);
    context->changes = 0;
    if (changes == context->checked_changes && state == context->checked_state)
        return;
    unsigned oddities = tensorrt_tensors_check(&execution->query);
    context->checked_changes = changes;
    context->checked_state = oddities & ODD_UNCHECKED ? 0 : state;
    oddities &= ~(context->recorded_oddities | ODD_UNCHECKED);
    if (!oddities)
        return;
    context->recorded_oddities |= oddities;
    if (oddities & (ODD_TOO_SMALL | ODD_FREED))
        triage_note_failure();
    tensorrt_call_record(thread, &execution->call, context, "odd");
    tensorrt_tensors_record(&execution->query, execution->call.start);
}

static bool end_run(struct execution *execution, bool has_succeeded)
{
    KEEP_ERRNO;
    struct execution_context *context = execution->context;
    if (!context)
        return has_succeeded;
    struct thread *thread = tensorrt_enter(execution);
    if (!thread)
        return has_succeeded;
    launch_series_end(thread);
    bool may_ask = !context->is_shared && !context->engine_gone.ticks;
    execution->query.knows_outputs = has_succeeded || thread->history.engine_run.has_launched;
    unsigned last_range = thread->history.engine_run.last_range;
    thread->history.engine_run = execution->outer;
    if (has_succeeded) {
        tensorrt_call_note_success(thread, &execution->call, context);
        if (may_ask)
            check_tensors(thread, execution);
    } else {
        struct record_builder record;
        tensorrt_call_begin_failure(&record, thread, &execution->call, context);
        if (execution->query.knows_outputs)
            fields_add(&record, FIELD_running, "1");
        nvtx_describe_ended(thread, last_range, &record);
        tensorrt_record_end(&record);
        if (may_ask)
            tensorrt_tensors_record(&execution->query, execution->call.start);
    }
    if (context->runner == thread)
        __atomic_store_n(&context->runner, NULL, __ATOMIC_RELEASE);
    guard_leave();
    return has_succeeded;
}

static void begin_run_with(struct execution *execution, const void *self, const char *name,
                           void *const *bindings)
{
    begin_run(execution, self, name);
    execution->query.bindings = bindings;
    execution->query.has_bindings = true;
}

static bool execute(void *self, int batch, void *const *bindings)
{
    __auto_type real = REAL_METHOD(self, execute);
    struct execution execution;
    begin_run_with(&execution, self, "execute", bindings);
    return end_run(&execution, real(self, batch, bindings));
}

static bool enqueue(void *self, int batch, void *const *bindings, void *stream, void *event)
{
    __auto_type real = REAL_METHOD(self, enqueue);
    struct execution execution;
    begin_run_with(&execution, self, "enqueue", bindings);
    return end_run(&execution, real(self, batch, bindings, stream, event));
}

static bool execute_v2(void *self, void *const *bindings)
{
    __auto_type real = REAL_METHOD(self, execute_v2);
    struct execution execution;
    begin_run_with(&execution, self, "executeV2", bindings);
    return end_run(&execution, real(self, bindings));
}

static bool enqueue_v2(void *self, void *const *bindings, void *stream, void *event)
{
    __auto_type real = REAL_METHOD(self, enqueue_v2);
    struct execution execution;
    begin_run_with(&execution, self, "enqueueV2", bindings);
    return end_run(&execution, real(self, bindings, stream, event));
}

static bool enqueue_v3(void *self, void *stream)
{
    __auto_type real = REAL_METHOD(self, enqueue_v3);
    struct execution execution;
    begin_run(&execution, self, "enqueueV3");
    return end_run(&execution, real(self, stream));
}

const struct method_hook execution_hooks[] = {
    {CONTEXT_SET_SHAPE, set_shape},
    {CONTEXT_SET_BINDING_SHAPE, set_binding_shape},
    {CONTEXT_SET_ADDRESS, set_address},
    {CONTEXT_SET_INPUT_ADDRESS, set_input_address},
    {CONTEXT_SET_OUTPUT_ADDRESS, set_output_address},
    {CONTEXT_EXECUTE, execute},
    {CONTEXT_ENQUEUE, enqueue},
    {CONTEXT_EXECUTE_V2, execute_v2},
    {CONTEXT_ENQUEUE_V2, enqueue_v2},
    {CONTEXT_ENQUEUE_V3, enqueue_v3},
    {0},
};

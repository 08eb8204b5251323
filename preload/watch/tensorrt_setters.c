/* A program sets each tensor before each run. So a setter that succeeds reads no clock, and needs
 * neither the guard nor the thread's state. */
#include "watch/tensorrt_setters.h"

#include <inttypes.h>

#include "common/hash.h"
#include "process/hash_ids.h"
#include "process/virtual_methods.h"
#include "watch/tensorrt_calls.h"
#include "watch/tensorrt_records.h"

/* A call of a setter that is under way. */
struct setting {
    struct method_call call;
    struct execution_context *context; /* NULL if the call is not followed */
    const char *name;                  /* NULL if it took the index of a binding */
    int binding;
    const void *shape; /* NULL if it took an address */
    uintptr_t address;
};

__attribute__((cold, noinline)) static bool may_follow(struct setting *setting)
{
    KEEP_ERRNO;
    struct thread *thread = tensorrt_enter(setting);
    if (!thread)
        return false;
    setting->call.start = arch_ticks();
    bool is_followed = tensorrt_call_may_be_followed(thread, &setting->call, setting->context);
    guard_leave();
    return is_followed;
}

static inline void begin(struct setting *setting, const void *self)
{
    struct execution_context *context = setting->context = tensorrt_objects_find(self);
    if (!context)
        return;
    setting->call.version = context->version;
    thread_first_trouble = 0;
    if (UNLIKELY(context->runner || context->engine_gone.ticks) && !may_follow(setting))
        setting->context = NULL;
}

static struct tensorrt_shape read_shape(const struct setting *setting)
{
    return setting->call.version < TENSORRT_10 ? tensorrt_shape_widen(setting->shape)
                                               : *(const struct tensorrt_shape *)setting->shape;
}

/* TensorRT has read the name by now, unless it is NULL. */
static inline uint64_t hash_subject(const struct setting *setting)
{
    return setting->name ? hash_bytes(HASH_START, setting->name,
                                      strnlen(setting->name, MAX_TENSOR_NAME_BYTES))
                         : (uint32_t)setting->binding;
}

static inline void note_change(const struct setting *setting)
{
    uint64_t hash = hash_mix(setting->context->changes + 1, setting->call.subject);
    if (setting->shape) {
        struct tensorrt_shape shape = read_shape(setting);
        setting->context->has_shapes_by_index = !setting->name;
        for (int i = 0; i < shape.rank && i < TENSORRT_MAX_RANK; i++)
            hash = hash_mix(hash, (uint64_t)shape.extents[i]);
    }
    setting->context->changes = hash_mix(hash, setting->address);
}

static void record_refusal(struct thread *thread, const struct setting *setting)
{
    struct execution_context *context = setting->context;
    struct record_builder record;
    tensorrt_call_begin_failure(&record, thread, &setting->call, context);
    if (setting->name)
        fields_add_at_most(&record, FIELD_name, MAX_TENSOR_NAME_BYTES, "%s", setting->name);
    else if ((uint32_t)setting->binding < context->binding_count)
        fields_add(&record, FIELD_number, "%" PRIu32,
                   (uint32_t)setting->binding % context->tensor_count);
    if (setting->shape) {
        struct tensorrt_shape shape = read_shape(setting);
        tensorrt_shape_add_field(&record, FIELD_shape, &shape);
    } else {
        fields_add(&record, FIELD_address, "%#" PRIxPTR, setting->address);
    }
    tensorrt_record_end(&record);
    struct tensor_query query = {.context = context, .subject = setting->name};
    if (!context->runner)
        tensorrt_tensors_record(&query, setting->call.start);
}

__attribute__((cold, noinline)) static void record_outcome(struct setting *setting,
                                                           bool has_succeeded)
{
    KEEP_ERRNO;
    struct thread *thread = tensorrt_enter(setting);
    if (!thread)
        return;
    setting->call.start = thread_first_trouble ?: arch_ticks();
    if (has_succeeded)
        tensorrt_call_record(thread, &setting->call, setting->context, "recovered");
    else
        record_refusal(thread, setting);
    guard_leave();
}

HOT static inline bool end(struct setting *setting, bool has_succeeded)
{
    if (!setting->context)
        return has_succeeded;
    setting->call.subject = hash_subject(setting);
    if (has_succeeded)
        note_change(setting);
    if (!has_succeeded || tensorrt_call_recovers(&setting->call, setting->context))
        record_outcome(setting, has_succeeded);
    return has_succeeded;
}

static bool set_shape(void *self, const char *name, const void *shape)
{
    __auto_type real = REAL_METHOD(self, set_shape);
    struct setting setting = {.call = {.name = "setInputShape", .family = FAMILY_SHAPE},
                              .name = name,
                              .binding = -1,
                              .shape = shape};
    begin(&setting, self);
    return end(&setting, real(self, name, shape));
}

static bool set_binding_shape(void *self, int binding, struct tensorrt_narrow_shape shape)
{
    __auto_type real = REAL_METHOD(self, set_binding_shape);
    struct setting setting = {.call = {.name = "setBindingDimensions", .family = FAMILY_SHAPE},
                              .binding = binding,
                              .shape = &shape};
    begin(&setting, self);
    return end(&setting, real(self, binding, shape));
}

typedef bool address_setter(void *self, const char *name, uintptr_t address);

HOT static bool set_any_address(address_setter *real, const char *method, void *self,
                                const char *name, uintptr_t address)
{
    struct setting setting = {.call = {.name = method, .family = FAMILY_ADDRESS},
                              .name = name,
                              .binding = -1,
                              .address = address};
    begin(&setting, self);
    return end(&setting, real(self, name, address));
}

HOT static bool set_address(void *self, const char *name, uintptr_t address)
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

const struct method_hook setter_hooks[] = {
    {CONTEXT_SET_SHAPE, set_shape},
    {CONTEXT_SET_BINDING_SHAPE, set_binding_shape},
    {CONTEXT_SET_ADDRESS, set_address},
    {CONTEXT_SET_INPUT_ADDRESS, set_input_address},
    {CONTEXT_SET_OUTPUT_ADDRESS, set_output_address},
    {0},
};

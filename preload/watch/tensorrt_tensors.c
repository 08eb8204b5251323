#include "watch/tensorrt_tensors.h"

#include <inttypes.h>

#include "base/safe_memory.h"
#include "base/sandbox.h"
#include "common/array.h"
#include "process/hash_ids.h"
#include "watch/contexts.h"
#include "watch/regions.h"
#include "watch/resources.h"
#include "watch/tensorrt_log.h"

#define MAX_PLAIN_TENSORS 32 /* of those with nothing odd, in one call's records */

#define ASK(context, object, method, ...) \
    TENSORRT_METHOD((context)->object, method, (context)->version, __VA_ARGS__)

struct tensor {
    const char *name;
    bool is_input;
    bool is_on_host;
    bool has_allocator; /* so TensorRT asks the program for more room if it needs any */
    int type;
    struct tensorrt_shape shape;
    uint64_t bytes; /* the least that it can take, or 0 if that is not known */
    uintptr_t address;
    struct resource memory; /* with no handle if it is not known */
    unsigned oddities;
};

struct tensorrt_shape tensorrt_shape_widen(const struct tensorrt_narrow_shape *narrow)
{
    struct tensorrt_shape shape = {.rank = narrow->rank};
    for (int i = 0; i < narrow->rank && i < TENSORRT_MAX_RANK; i++)
        shape.extents[i] = narrow->extents[i];
    return shape;
}

void tensorrt_shape_add_field(struct record_builder *record, enum field key,
                              const struct tensorrt_shape *shape)
{
    if (shape->rank >= 0 && shape->rank <= TENSORRT_MAX_RANK)
        fields_add_numbers(record, key, shape->extents, shape->rank);
}

/* A method that takes the name alone ignores the other arguments. */
static struct tensorrt_shape ask_shape(const struct execution_context *context, const void *object,
                                       enum tensorrt_method method, const char *name, int profile,
                                       int bound)
{
    struct tensorrt_shape (*wide)(const void *, const char *, int, int) =
        virtual_method(object, tensorrt_slot(method, context->version));
    struct tensorrt_narrow_shape (*narrow)(const void *, const char *, int, int) = (void *)wide;
    if (context->version >= TENSORRT_10)
        return wide(object, name, profile, bound);
    struct tensorrt_narrow_shape shape = narrow(object, name, profile, bound);
    return tensorrt_shape_widen(&shape);
}

static int ask_profile(const struct execution_context *context)
{
    return ASK(context, implementation, CONTEXT_PROFILE, int)(context->implementation);
}

/* Before 10, an engine has one set of bindings for each profile. */
static uint32_t binding_of(const struct execution_context *context, uint32_t index)
{
    int profile = context->binding_count > context->tensor_count ? ask_profile(context) : 0;
    return profile > 0 ? index + (uint32_t)profile * context->tensor_count : index;
}

static struct tensorrt_shape ask_binding_shape(const struct execution_context *context,
                                               const void *object, enum tensorrt_method method,
                                               uint32_t index)
{
    __auto_type ask =
        TENSORRT_METHOD(object, method, context->version, struct tensorrt_narrow_shape, int);
    struct tensorrt_narrow_shape shape = ask(object, (int)binding_of(context, index));
    return tensorrt_shape_widen(&shape);
}

/* Asked by name, 8.5 logs warnings if the engine has several profiles. */
static struct tensorrt_shape ask_declared_shape(const struct execution_context *context,
                                                const char *name, uint32_t index)
{
    return context->version < TENSORRT_10
               ? ask_binding_shape(context, context->engine, ENGINE_BINDING_SHAPE, index)
               : ask_shape(context, context->engine, ENGINE_TENSOR_SHAPE, name, 0, 0);
}

void tensorrt_tensors_count(struct execution_context *context)
{
    const void *engine = context->engine;
    bool is_old = context->version < TENSORRT_10;
    if (is_old && ASK(context, engine, ENGINE_HAS_IMPLICIT_BATCH, bool)(engine))
        return;
    context->tensor_count = (uint32_t)ASK(context, engine, ENGINE_COUNT_TENSORS, int)(engine);
    context->binding_count =
        is_old ? (uint32_t)ASK(context, engine, ENGINE_COUNT_BINDINGS, int)(engine)
               : context->tensor_count;
}

static void *const *bindings_in_use(const struct tensor_query *query)
{
    return query->bindings ? query->bindings + binding_of(query->context, 0) : NULL;
}

uint64_t tensorrt_tensors_state(const struct tensor_query *query)
{
    uint64_t hash = hash_mix(resources_release_count(), 1);
    void *const *bindings = query->has_bindings ? bindings_in_use(query) : NULL;
    for (uint32_t i = 0; bindings && i < query->context->tensor_count; i++)
        hash = hash_mix(hash, (uintptr_t)bindings[i]);
    return hash;
}

static bool is_dynamic(const struct tensorrt_shape *shape)
{
    for (int i = 0; i < shape->rank && i < TENSORRT_MAX_RANK; i++) {
        if (shape->extents[i] < 0)
            return true;
    }
    return false;
}

/* In 8.5, a shape that was set by the binding's index can only be read back that way. */
static struct tensorrt_shape ask_current_shape(const struct execution_context *context,
                                               const char *name, uint32_t index)
{
    const void *self = context->implementation;
    return context->has_shapes_by_index
               ? ask_binding_shape(context, self, CONTEXT_BINDING_SHAPE, index)
               : ask_shape(context, self, CONTEXT_TENSOR_SHAPE, name, 0, 0);
}

/* A format that pads takes more. */
static uint64_t least_bytes(const struct tensor *tensor)
{
#define BITS_OF(name, bits) bits,
    static const uint8_t type_bits[] = {TENSORRT_TYPES(BITS_OF)};
    const struct tensorrt_shape *shape = &tensor->shape;
    if ((size_t)tensor->type >= LENGTH(type_bits) || shape->rank < 0 ||
        shape->rank > TENSORRT_MAX_RANK || is_dynamic(shape))
        return 0;
    uint64_t bits = type_bits[tensor->type];
    for (int i = 0; i < shape->rank; i++)
        bits *= (uint64_t)shape->extents[i];
    return bits / 8;
}

static bool is_empty(const struct tensorrt_shape *shape)
{
    for (int i = 0; i < shape->rank && i < TENSORRT_MAX_RANK; i++) {
        if (shape->extents[i] == 0)
            return true;
    }
    return false;
}

static void find_memory(const struct execution_context *context, struct tensor *tensor,
                        bool must_search)
{
    static struct ration searches;
    if (tensor->is_on_host || tensor->has_allocator || is_empty(&tensor->shape))
        return;
    if (!tensor->address) {
        tensor->oddities |= ODD_NULL;
        return;
    }
    if (tensor->address % TENSORRT_ALIGNMENT != 0)
        tensor->oddities |= ODD_MISALIGNED;
    LOCKED;
    const struct resource *memory = resources_recall_memory(tensor->address);
    if (!memory && !must_search && !resources_has_freed(tensor->address) &&
        !ration_take(&searches)) {
        tensor->oddities |= ODD_UNCHECKED;
        return;
    }
    if (!memory && !(memory = resources_search_memory(tensor->address))) {
        tensor->oddities |= ODD_UNKNOWN_MEMORY;
        return;
    }
    tensor->memory = *memory;
    if (memory->gone.ticks)
        tensor->oddities |= ODD_FREED;
    /* Mapped and registered memory may go on in the next piece. */
    if (memory->type == RESOURCE_MEMORY &&
        tensor->bytes > memory->handle + memory->size - tensor->address)
        tensor->oddities |= ODD_TOO_SMALL;
    if (memory->device >= 0 && memory->device != contexts_device(context->cuda_context))
        tensor->oddities |= ODD_OTHER_DEVICE;
}

static struct tensor ask_tensor(const struct tensor_query *query, uint32_t index, bool has_failed)
{
    const struct execution_context *context = query->context;
    const void *engine = context->engine;
    const void *self = context->implementation;
    const char *name =
        ASK(context, engine, ENGINE_TENSOR_NAME, const char *, int)(engine, (int)index);
    struct tensor tensor = {
        .name = name,
        .type = ASK(context, engine, ENGINE_TENSOR_TYPE, int, const char *)(engine, name),
        .is_input = ASK(context, engine, ENGINE_TENSOR_MODE, int, const char *)(engine, name) ==
                    TENSORRT_MODE_INPUT,
        .is_on_host = ASK(context, engine, ENGINE_TENSOR_LOCATION, int,
                          const char *)(engine, name) == TENSORRT_LOCATION_HOST,
    };
    tensor.has_allocator =
        !tensor.is_input &&
        ASK(context, implementation, CONTEXT_OUTPUT_ALLOCATOR, void *, const char *)(self, name);
    bool has_shapes = query->knows_outputs || (tensor.is_input && ask_profile(context) >= 0);
    tensor.shape = has_shapes ? ask_current_shape(context, name, index)
                              : ask_declared_shape(context, name, index);
    tensor.bytes = least_bytes(&tensor);

    void *const *bindings = query->has_bindings ? bindings_in_use(query) : NULL;
    if (!query->has_bindings)
        tensor.address = ASK(context, implementation, CONTEXT_TENSOR_ADDRESS, uintptr_t,
                             const char *)(self, name);
    else if (bindings && (!has_failed || safe_is_readable(&bindings[index], sizeof *bindings)))
        tensor.address = (uintptr_t)bindings[index];
    find_memory(context, &tensor, has_failed);
    return tensor;
}

unsigned tensorrt_tensors_check(const struct tensor_query *query)
{
    unsigned oddities = 0;
    tensorrt_log_mute(true);
    for (uint32_t index = 0; index < query->context->tensor_count; index++)
        oddities |= ask_tensor(query, index, false).oddities;
    tensorrt_log_mute(false);
    return oddities;
}

static bool is_host_memory(uintptr_t address)
{
    LOCKED;
    struct regions *regions = sandbox_allows(NEED_OPENING) ? regions_create() : NULL;
    if (!regions)
        return false;
    bool is_host = regions_is_host(regions, address);
    regions_destroy(regions);
    return is_host;
}

static void record_tensor(const struct execution_context *context, const struct tensor *tensor,
                          uint32_t index, uint64_t start)
{
    const void *engine = context->engine;
    struct tensorrt_shape declared = ask_declared_shape(context, tensor->name, index);
    uint32_t binding = binding_of(context, index);
    struct tensorrt_shape minimum = {.rank = -1};
    struct tensorrt_shape maximum = {.rank = -1};
    int profile = ask_profile(context);
    if (tensor->is_input && is_dynamic(&declared) && profile >= 0) {
        minimum = ask_shape(context, engine, ENGINE_PROFILE_SHAPE, tensor->name, profile,
                            TENSORRT_PROFILE_MINIMUM);
        maximum = ask_shape(context, engine, ENGINE_PROFILE_SHAPE, tensor->name, profile,
                            TENSORRT_PROFILE_MAXIMUM);
    }
    bool is_host =
        tensor->oddities & (ODD_UNKNOWN_MEMORY | ODD_FREED) && is_host_memory(tensor->address);

    LOCKED;
    struct record_builder *record = writer_begin(CUDATRACE_RECORD_TENSOR);
    fields_add(record, FIELD_start, "%" PRIu64, start);
    fields_add(record, FIELD_number, "%" PRIu32, index);
    fields_add_at_most(record, FIELD_name, MAX_TENSOR_NAME_BYTES, "%s", tensor->name);
    fields_add(record, FIELD_mode, "%s", tensor->is_input ? "input" : "output");
    fields_add(record, FIELD_data_type, "%d", tensor->type);
    tensorrt_shape_add_field(record, FIELD_shape, &tensor->shape);
    tensorrt_shape_add_field(record, FIELD_declared, &declared);
    tensorrt_shape_add_field(record, FIELD_minimum, &minimum);
    tensorrt_shape_add_field(record, FIELD_maximum, &maximum);
    fields_add(record, FIELD_profile, "%d", profile);
    fields_add(record, FIELD_binding, "%" PRIu32, binding);
    fields_add(record, FIELD_bytes, "%" PRIu64, tensor->bytes);
    fields_add(record, FIELD_address, "%#" PRIxPTR, tensor->address);
    if (tensor->is_on_host || tensor->has_allocator)
        fields_add(record, FIELD_memory, "%s", tensor->is_on_host ? "host" : "allocator");
    if (is_host)
        fields_add(record, FIELD_region, "host");
    else if (tensor->memory.handle)
        resources_add_memory_fields(record, &tensor->memory);
    writer_end(ALLOTMENT_TENSORRT);
}

void tensorrt_tensors_record(const struct tensor_query *query, uint64_t start)
{
    uint32_t odd_count = 0;
    tensorrt_log_mute(true);
    for (uint32_t index = 0; index < query->context->tensor_count; index++) {
        struct tensor tensor = ask_tensor(query, index, true);
        bool is_odd = tensor.oddities || !tensor.address ||
                      (tensor.is_input && is_dynamic(&tensor.shape)) ||
                      (query->subject && strcmp(query->subject, tensor.name) == 0);
        if (index < MAX_PLAIN_TENSORS || (is_odd && odd_count++ < MAX_PLAIN_TENSORS))
            record_tensor(query->context, &tensor, index, start);
    }
    tensorrt_log_mute(false);
}

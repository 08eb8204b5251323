#include "fakes/stateful/tensorrt.h"

#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>
#include <string.h>

#define CLASS_SLOTS 64
#define MAX_OBJECTS 16
#define MAX_BATCH 4

enum class {
    PUBLIC_ENGINE,
    PUBLIC_CONTEXT,
    RUNTIME,
    BUILDER,
    ENGINE,
    CONTEXT,
    CLASS_COUNT
};

struct implementation {
    const void *class;
    struct implementation *engine;
    bool is_destroyed;
    bool is_set_by_index;
    bool has_run; /* since its shape was set */
    int64_t batch;
    uintptr_t addresses[2];
};

static const void *classes[CLASS_COUNT][CLASS_SLOTS];
static struct listener *chosen_logger;
static struct listener *recorder;
static int header_version;
static void (*plugin)(void);
static void (*after_layer)(void);

int getInferLibVersion(void)
{
    static int version;
    if (!version)
        version = (int)strtol(getenv("TENSORRT") ?: "100300", NULL, 10);
    return version;
}

static bool is_old(void)
{
    return getInferLibVersion() < TENSORRT_10;
}

void stateful_log(int severity, const char *message)
{
    if (recorder && severity == TENSORRT_SEVERITY_ERROR)
        recorder->methods[is_old() ? 7 : 9](recorder, 3, message);
    else
        chosen_logger->methods[header_version >= TENSORRT_11 ? 4 : 0](chosen_logger, severity,
                                                                      message);
}

static bool refuse(const char *message)
{
    stateful_log(TENSORRT_SEVERITY_ERROR, message);
    return false;
}

static nvtxDomainHandle_t push_layer(const char *layer)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("TensorRT");
    nvtxEventAttributes_t attributes = {.version = NVTX_VERSION,
                                        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                        .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                        .message.registered =
                                            nvtxDomainRegisterStringA(domain, layer)};
    nvtxDomainRangePushEx(domain, &attributes);
    return domain;
}

int stateful_run_layer(const char *layer, size_t workspace)
{
    uint64_t memory = 0;
    nvtxDomainHandle_t domain = push_layer(layer);
    int result = cuMemAlloc_v2(&memory, workspace);
    nvtxDomainRangePop(domain);
    return result;
}

void stateful_call_after_layers(void (*function)(void))
{
    after_layer = function;
}

void stateful_set_plugin(void (*function)(void))
{
    plugin = function;
}

static struct tensorrt_object *make(enum class public_class, enum class class, void *engine)
{
    static struct tensorrt_object objects[MAX_OBJECTS];
    static struct implementation implementations[MAX_OBJECTS];
    static size_t count;
    implementations[count] = (struct implementation){classes[class], engine, .batch = -1};
    objects[count] = (struct tensorrt_object){classes[public_class], &implementations[count]};
    return &objects[count++];
}

static void destroy(struct tensorrt_object *object)
{
    struct implementation *self = object->implementation;
    if (self->engine && self->engine->is_destroyed && getenv("CRASH"))
        __builtin_trap();
    self->is_destroyed = true;
}

static void set_recorder(void *self, struct listener *given)
{
    recorder = self ? given : NULL;
}

static struct tensorrt_object *load(void *self, const char *plan, size_t size)
{
    if (self && size >= 4 && memcmp(plan, "good", 4) == 0)
        return make(PUBLIC_ENGINE, ENGINE, NULL);
    refuse(getenv("REFUSAL") ?: "Serialization assertion magicTagRead == kMAGIC_TAG failed.");
    return NULL;
}

static void *build(void *self, const char *const *messages)
{
    for (; messages[1]; messages++)
        stateful_log(TENSORRT_SEVERITY_WARNING, *messages);
    return !**messages || refuse(*messages) ? self : NULL;
}

static struct tensorrt_object *create_context(void *self)
{
    return make(PUBLIC_CONTEXT, CONTEXT, self);
}

/* -1 for another name, which the real library logs too. */
static int index_of(const struct implementation *self, const char *name)
{
    if ((self->engine ? self->engine : self)->is_destroyed)
        __builtin_trap();
    if (strcmp(name, "image") == 0 || strcmp(name, "scores") == 0)
        return name[0] == 's';
    refuse("3: Cannot find binding of given name");
    return -1;
}

static int zero(void)
{
    return 0;
}

static int two(void)
{
    return 2;
}

static const char *tensor_name(void *self, int index)
{
    return self && index ? "scores" : "image";
}

static int tensor_mode(struct implementation *self, const char *name)
{
    if (getenv("TALKATIVE"))
        refuse("a getter that logs");
    return index_of(self, name) + TENSORRT_MODE_INPUT;
}

static int tensor_location(struct implementation *self, const char *name)
{
    return index_of(self, name) == 0 && getenv("SHAPE_TENSOR");
}

static void *output_allocator(struct implementation *self, const char *name)
{
    return index_of(self, name) == 1 && getenv("ALLOCATOR") ? self : NULL;
}

static uintptr_t tensor_address(struct implementation *self, const char *name)
{
    return self->addresses[index_of(self, name) == 1];
}

static struct tensorrt_shape tensor_shape(struct implementation *self, const char *name)
{
    if (index_of(self, name) == 0)
        return (struct tensorrt_shape){4, {self->batch, 3, 64, 64}};
    if (self->engine && !self->has_run)
        refuse("7: the output's shape could not be worked out");
    return (struct tensorrt_shape){2, {self->batch, 1000}};
}

static struct tensorrt_shape profile_shape(struct implementation *self, const char *name,
                                           int profile, int bound)
{
    if (index_of(self, name) != 0 || profile != 0)
        refuse("3: that tensor has no such profile");
    return (struct tensorrt_shape){4, {bound ? MAX_BATCH : 1, 3, 64, 64}};
}

static struct tensorrt_narrow_shape narrow(struct tensorrt_shape shape)
{
    return (struct tensorrt_narrow_shape){shape.rank,
                                          {(int)shape.extents[0], (int)shape.extents[1], 64, 64}};
}

static struct tensorrt_narrow_shape narrow_tensor_shape(struct implementation *self,
                                                        const char *name)
{
    /* 8.5 does both. */
    if (!self->engine)
        stateful_log(TENSORRT_SEVERITY_WARNING, "bindingIndex 0 is not in profile 1");
    struct tensorrt_shape shape = tensor_shape(self, name);
    if (self->is_set_by_index)
        shape.extents[0] = -1;
    return narrow(shape);
}

static struct tensorrt_narrow_shape binding_shape(struct implementation *self, int binding)
{
    return narrow(tensor_shape(self, tensor_name(self, binding)));
}

static struct tensorrt_narrow_shape narrow_profile_shape(struct implementation *self,
                                                         const char *name, int profile, int bound)
{
    return narrow(profile_shape(self, name, profile, bound));
}

static bool set_shape(struct implementation *self, const char *name,
                      const struct tensorrt_shape *shape)
{
    if (index_of(self, name) != 0)
        return false;
    if (shape->rank != 4 || shape->extents[0] < 1 || shape->extents[0] > MAX_BATCH ||
        shape->extents[1] != 3)
        return refuse(
            "satisfyProfile Runtime dimension does not satisfy any optimization profile.");
    self->has_run &= self->batch == shape->extents[0];
    self->batch = shape->extents[0];
    return true;
}

static bool set_narrow_shape(struct implementation *self, const char *name,
                             const struct tensorrt_narrow_shape *shape)
{
    return set_shape(self, name,
                     &(struct tensorrt_shape){shape->rank, {shape->extents[0], shape->extents[1]}});
}

static bool set_binding_shape(struct implementation *self, int binding,
                              struct tensorrt_narrow_shape shape)
{
    self->is_set_by_index = true;
    return set_narrow_shape(self, tensor_name(self, binding), &shape);
}

static bool set_address(struct implementation *self, const char *name, uintptr_t address)
{
    uint64_t scratch = 0;
    if (getenv("SETTER_ALLOCATES") && cuMemAlloc_v2(&scratch, (size_t)1 << 50) != 0)
        return refuse("1: Cuda Runtime (out of memory)");
    int index = index_of(self, name);
    if (index >= 0)
        self->addresses[index] = address;
    return index >= 0;
}

struct layer {
    const char *name;
    const char *kernel;
    void *function;
};

static bool launch(struct layer *layer, unsigned threads, struct handle *stream)
{
    static struct handle module;
    nvtxDomainHandle_t domain = push_layer(layer->name);
    if (!layer->function)
        cuModuleGetFunction(&layer->function, &module, layer->kernel);
    bool is_launched =
        cuLaunchKernel(layer->function, 1, 1, 1, threads, 1, 1, 0, stream, NULL, NULL) == 0 ||
        refuse("1: Cuda Runtime (a launch failed)");
    nvtxDomainRangePop(domain);
    if (after_layer)
        after_layer();
    return is_launched;
}

static bool run(struct implementation *self, const uintptr_t *addresses, struct handle *stream)
{
    static struct layer shrink = {"shrink", "pool", NULL};
    static struct layer normalize = {"normalize", "softmax", NULL};
    static struct layer other_tactic = {"normalize", "wide_softmax", NULL};
    if (self->engine->is_destroyed && getenv("CRASH"))
        __builtin_trap();
    if (self->batch < 0)
        return refuse("3: Parameter check failed, condition: allInputDimensionsSpecified()");
    bool lacks_buffer = !addresses[0] || (!addresses[1] && !getenv("ALLOCATOR"));
    if (lacks_buffer && !getenv("TAKES_NULL"))
        return refuse("3: Parameter check failed, condition: bindings[x] != nullptr");
    self->has_run = true;
    if (plugin)
        plugin();
    if (!launch(&shrink, 32, stream) || (getenv("SHRINKS_TWICE") && !launch(&shrink, 32, stream)))
        return false;
    if (getenv("ONE_LAYER"))
        return true;
    /* As the real one does, it has left the layer when it logs. */
    if (getenv("LAYER_FAILS"))
        return refuse(getenv("LAYER_FAILS"));
    return launch(getenv("OTHER_TACTIC") ? &other_tactic : &normalize,
                  getenv("EMPTY_BLOCK") ? 0 : 32,
                  getenv("SIDE_STREAM") ? (struct handle *)STREAM_PER_THREAD : stream);
}

static bool enqueue(struct implementation *self, struct handle *stream)
{
    return run(self, self->addresses, stream);
}

static bool execute(struct implementation *self, const uintptr_t *bindings)
{
    return run(self, bindings, NULL) &&
           (cuCtxSynchronize() == 0 || refuse("1: Cuda Runtime (a wait failed)"));
}

static void fill_classes(void)
{
    const struct {
        enum class class;
        enum tensorrt_method method;
        const void *function;
    } rows[] = {
        {PUBLIC_ENGINE, PUBLIC_DELETE, destroy},
        {PUBLIC_CONTEXT, PUBLIC_DELETE, destroy},
        {RUNTIME, RUNTIME_SET_RECORDER, set_recorder},
        {RUNTIME, RUNTIME_LOAD, load},
        {BUILDER, BUILDER_BUILD_PLAN, build},
        {ENGINE, ENGINE_CREATE_CONTEXT, create_context},
        {ENGINE, ENGINE_HAS_IMPLICIT_BATCH, zero},
        {ENGINE, ENGINE_COUNT_BINDINGS, two},
        {ENGINE, ENGINE_COUNT_TENSORS, two},
        {ENGINE, ENGINE_TENSOR_NAME, tensor_name},
        {ENGINE, ENGINE_TENSOR_SHAPE,
         is_old() ? (void *)narrow_tensor_shape : (void *)tensor_shape},
        {ENGINE, ENGINE_BINDING_SHAPE, binding_shape},
        {CONTEXT, CONTEXT_BINDING_SHAPE, binding_shape},
        {ENGINE, ENGINE_TENSOR_TYPE, zero},
        {ENGINE, ENGINE_TENSOR_LOCATION, tensor_location},
        {ENGINE, ENGINE_TENSOR_MODE, tensor_mode},
        {ENGINE, ENGINE_PROFILE_SHAPE,
         is_old() ? (void *)narrow_profile_shape : (void *)profile_shape},
        {CONTEXT, CONTEXT_SET_RECORDER, set_recorder},
        {CONTEXT, CONTEXT_EXECUTE_V2, execute},
        {CONTEXT, CONTEXT_ENQUEUE_V3, enqueue},
        {CONTEXT, CONTEXT_SET_BINDING_SHAPE, set_binding_shape},
        {CONTEXT, CONTEXT_SET_SHAPE, is_old() ? (void *)set_narrow_shape : (void *)set_shape},
        {CONTEXT, CONTEXT_SET_ADDRESS, set_address},
        {CONTEXT, CONTEXT_PROFILE, zero},
        {CONTEXT, CONTEXT_TENSOR_SHAPE,
         is_old() ? (void *)narrow_tensor_shape : (void *)tensor_shape},
        {CONTEXT, CONTEXT_TENSOR_ADDRESS, tensor_address},
        {CONTEXT, CONTEXT_OUTPUT_ALLOCATOR, output_allocator},
    };
    for (size_t i = 0; i < (size_t)CLASS_COUNT * CLASS_SLOTS; i++)
        classes[i / CLASS_SLOTS][i % CLASS_SLOTS] = abort;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        int slot = tensorrt_slot(rows[i].method, getInferLibVersion());
        if (slot != NO_SLOT)
            classes[rows[i].class][slot] = rows[i].function;
    }
}

static struct tensorrt_object *create(enum class class, struct listener *given, int version)
{
    if (!classes[0][0])
        fill_classes();
    chosen_logger = given;
    header_version = version;
    return version / 10000 == 9 ? NULL : make(class, class, NULL);
}

struct tensorrt_object *createInferRuntime_INTERNAL(struct listener *logger, int version)
{
    return create(RUNTIME, logger, version);
}

struct tensorrt_object *createInferBuilder_INTERNAL(struct listener *logger, int version)
{
    return create(BUILDER, logger, version);
}

#include "watch/tensorrt_engines.h"

#include <string.h>

#include "base/safe_memory.h"
#include "base/settings.h"
#include "common/plan_file.h"
#include "process/object_table.h"
#include "process/origins.h"
#include "process/virtual_methods.h"
#include "watch/contexts.h"
#include "watch/tensorrt_calls.h"
#include "watch/tensorrt_log.h"
#include "watch/tensorrt_records.h"
#include "watch/tensorrt_runs.h"
#include "watch/tensorrt_setters.h"

/* The library's code, if the object is of one of TensorRT's own classes. */
static struct code_range library_of(const void *object)
{
    uintptr_t class = 0;
    if (!safe_read(&class, object, sizeof class))
        return (struct code_range){0};
    LOCKED;
    const struct object *owner = objects_find(class);
    return owner && owner->name.library == CUDA_LIBRARY_TENSORRT
               ? (struct code_range){owner->image.start, owner->image.end}
               : (struct code_range){0};
}

static bool install(const void *object, const struct method_hook *hooks, int version)
{
    bool is_installed = library_of(object).start != 0;
    for (; is_installed && hooks->replacement; hooks++) {
        int slot = tensorrt_slot(hooks->method, version);
        is_installed =
            slot == NO_SLOT || virtual_methods_replace(object, slot, hooks->replacement, version);
    }
    if (!is_installed) {
        LOCKED;
        writer_note_gap_once("tensorrt-unfollowed");
    }
    return is_installed;
}

static void set_recorder(void *self, void *recorder)
{
    const struct replaced_method *method = virtual_methods_find(self, set_recorder);
    {
        KEEP_ERRNO;
        if (tensorrt_enter(STACK_POSITION)) {
            tensorrt_log_listen_to_recorder(recorder, method->version);
            guard_leave();
        }
    }
    ((__typeof__(&set_recorder))method->real)(self, recorder);
}

static void await_recorder(const struct tensorrt_object *object, enum tensorrt_method method,
                           int version)
{
    if (settings.hears_tensorrt)
        install(object->implementation, (struct method_hook[]){{method, set_recorder}, {0}},
                version);
}

static struct method_call call_of(const struct replaced_method *method, const char *name,
                                  enum method_family family)
{
    return (struct method_call){name, family, method->version, arch_ticks(), 0};
}

static void note_outcome(struct thread *thread, const struct method_call *call, bool has_succeeded)
{
    struct record_builder record;
    if (has_succeeded) {
        tensorrt_call_note_success(thread, call, NULL);
        return;
    }
    tensorrt_call_begin_failure(&record, thread, call, NULL);
    tensorrt_record_end(&record);
}

static void note_context_end(const struct tensorrt_object *self, const struct method_call *call)
{
    KEEP_ERRNO;
    struct execution_context *context = tensorrt_objects_find(self->implementation);
    struct thread *thread = context ? tensorrt_enter(STACK_POSITION) : NULL;
    if (thread) {
        tensorrt_call_lacks_engine(thread, call, context);
        guard_leave();
    }
    if (context)
        tensorrt_objects_end_context(self->implementation);
}

static void delete_context(struct tensorrt_object *self)
{
    const struct replaced_method *method = virtual_methods_find(self, delete_context);
    struct method_call call = call_of(method, "~IExecutionContext", FAMILY_CONTEXT);
    note_context_end(self, &call);
    ((__typeof__(&delete_context))method->real)(self);
}

static void follow_context(struct thread *thread, const struct tensorrt_object *made, void *engine,
                           const struct method_call *call)
{
    static const struct method_hook public_hooks[] = {{PUBLIC_DELETE, delete_context}, {0}};
    await_recorder(made, CONTEXT_SET_RECORDER, call->version);
    if (!install(made, public_hooks, call->version) ||
        !install(made->implementation, setter_hooks, call->version) ||
        !install(made->implementation, run_hooks, call->version))
        return;
    struct execution_context context = {
        .implementation = made->implementation,
        .engine = engine,
        .version = call->version,
        .cuda_context = contexts_current(thread),
        .library = library_of(made->implementation),
        .made = moment_at(thread, origin_here_in(call->name)),
    };
    tensorrt_tensors_count(&context);
    tensorrt_objects_add_context(&context);
}

typedef struct tensorrt_object *context_maker(void *self, uintptr_t argument);

/* Their arguments differ by version, but none has more than this one. */
static struct tensorrt_object *create_any_context(context_maker *hook, void *self,
                                                  uintptr_t argument)
{
    const struct replaced_method *method = virtual_methods_find(self, hook);
    struct method_call call = call_of(method, "createExecutionContext", FAMILY_CONTEXT);
    struct tensorrt_object *made = ((context_maker *)method->real)(self, argument);
    KEEP_ERRNO;
    struct thread *thread = tensorrt_enter(STACK_POSITION);
    if (!thread)
        return made;
    note_outcome(thread, &call, made);
    if (made)
        follow_context(thread, made, self, &call);
    guard_leave();
    return made;
}

static struct tensorrt_object *create_context(void *self, uintptr_t strategy)
{
    return create_any_context(create_context, self, strategy);
}

static struct tensorrt_object *create_bare_context(void *self, uintptr_t nothing)
{
    return create_any_context(create_bare_context, self, nothing);
}

static struct tensorrt_object *create_configured_context(void *self, uintptr_t configuration)
{
    return create_any_context(create_configured_context, self, configuration);
}

static void delete_engine(struct tensorrt_object *self)
{
    __auto_type real = REAL_METHOD(self, delete_engine);
    {
        KEEP_ERRNO;
        struct thread *thread = tensorrt_enter(STACK_POSITION);
        if (thread) {
            tensorrt_objects_end_engine(self->implementation,
                                        moment_at(thread, origin_here_in("~ICudaEngine")));
            guard_leave();
        }
    }
    real(self);
}

static void follow_engine(const struct tensorrt_object *engine, int version)
{
    static const struct method_hook public_hooks[] = {{PUBLIC_DELETE, delete_engine}, {0}};
    static const struct method_hook hooks[] = {
        {ENGINE_CREATE_CONTEXT, create_context},
        {ENGINE_CREATE_BARE_CONTEXT, create_bare_context},
        {ENGINE_CREATE_CONFIGURED_CONTEXT, create_configured_context},
        {0},
    };
    await_recorder(engine, ENGINE_SET_RECORDER, version);
    if (install(engine, public_hooks, version))
        install(engine->implementation, hooks, version);
}

/* Of what is no plan, only its kind is kept. */
static void add_plan_fields(struct record_builder *record, const unsigned char *bytes, size_t size)
{
    size_t known = size < PLAN_SEARCH_BYTES ? size : PLAN_SEARCH_BYTES;
    if (known > 0 && !safe_is_readable(bytes, known))
        return;
    struct plan_file file = plan_file_identify(bytes, known);
    fields_add(record, FIELD_kind, "%s", file.kind);
    fields_add(record, FIELD_size, "%zu", size);
    if (strcmp(file.kind, "plan") != 0)
        return;
    fields_add(record, FIELD_offset, "%zu", file.offset);
    fields_add(record, FIELD_header, "%s", "");
    for (size_t at = file.offset; at < known && at < file.offset + PLAN_HEADER_BYTES; at++)
        fields_extend(record, "%02x", bytes[at]);
}

static void note_engine(const struct method_call *call, bool has_succeeded,
                        const struct tensorrt_object *engine)
{
    KEEP_ERRNO;
    struct thread *thread = tensorrt_enter(STACK_POSITION);
    if (!thread)
        return;
    note_outcome(thread, call, has_succeeded);
    /* The builder logs errors that it gets over. */
    if (has_succeeded && strncmp(call->name, "build", strlen("build")) == 0)
        tensorrt_call_record(thread, call, NULL, "built");
    if (engine)
        follow_engine(engine, call->version);
    guard_leave();
}

static void note_refused_plan(const struct method_call *call, const void *bytes, size_t size)
{
    KEEP_ERRNO;
    struct thread *thread = tensorrt_enter(STACK_POSITION);
    if (!thread)
        return;
    struct record_builder record;
    tensorrt_call_begin_failure(&record, thread, call, NULL);
    add_plan_fields(&record, bytes, size);
    tensorrt_record_end(&record);
    guard_leave();
}

/* From 10 on it has no last argument. */
static struct tensorrt_object *load(void *self, const void *bytes, size_t size, void *factory)
{
    const struct replaced_method *method = virtual_methods_find(self, load);
    struct method_call call = call_of(method, "deserializeCudaEngine", FAMILY_ENGINE);
    struct tensorrt_object *engine = ((__typeof__(&load))method->real)(self, bytes, size, factory);
    if (engine)
        note_engine(&call, true, engine);
    else
        note_refused_plan(&call, bytes, size);
    return engine;
}

typedef struct tensorrt_object *engine_maker(void *self, void *first, void *second);

static struct tensorrt_object *make_engine(engine_maker *hook, const char *name, void *self,
                                           void *first, void *second)
{
    const struct replaced_method *method = virtual_methods_find(self, hook);
    struct method_call call = call_of(method, name, FAMILY_ENGINE);
    struct tensorrt_object *engine = ((engine_maker *)method->real)(self, first, second);
    note_engine(&call, engine, engine);
    return engine;
}

static struct tensorrt_object *load_stream(void *self, void *reader, void *nothing)
{
    return make_engine(load_stream, "deserializeCudaEngine", self, reader, nothing);
}

static struct tensorrt_object *load_stream_v2(void *self, void *reader, void *nothing)
{
    return make_engine(load_stream_v2, "deserializeCudaEngine", self, reader, nothing);
}

static struct tensorrt_object *build_engine(void *self, void *network, void *configuration)
{
    return make_engine(build_engine, "buildEngineWithConfig", self, network, configuration);
}

static void *build_plan(void *self, void *network, void *configuration)
{
    const struct replaced_method *method = virtual_methods_find(self, build_plan);
    struct method_call call = call_of(method, "buildSerializedNetwork", FAMILY_ENGINE);
    void *plan = ((__typeof__(&build_plan))method->real)(self, network, configuration);
    note_engine(&call, plan, NULL);
    return plan;
}

static bool build_to_stream(void *self, void *network, void *configuration, void *writer)
{
    const struct replaced_method *method = virtual_methods_find(self, build_to_stream);
    struct method_call call = call_of(method, "buildSerializedNetworkToStream", FAMILY_ENGINE);
    bool is_built =
        ((__typeof__(&build_to_stream))method->real)(self, network, configuration, writer);
    note_engine(&call, is_built, NULL);
    return is_built;
}

void tensorrt_follow_runtime(const struct tensorrt_object *runtime, int version)
{
    static const struct method_hook hooks[] = {{RUNTIME_LOAD, load},
                                               {RUNTIME_LOAD_STREAM, load_stream},
                                               {RUNTIME_LOAD_STREAM_V2, load_stream_v2},
                                               {0}};
    await_recorder(runtime, RUNTIME_SET_RECORDER, version);
    if (settings.follows_tensorrt)
        install(runtime->implementation, hooks, version);
}

void tensorrt_follow_builder(const struct tensorrt_object *builder, int version)
{
    static const struct method_hook hooks[] = {{BUILDER_BUILD_ENGINE, build_engine},
                                               {BUILDER_BUILD_PLAN, build_plan},
                                               {BUILDER_BUILD_TO_STREAM, build_to_stream},
                                               {0}};
    await_recorder(builder, BUILDER_SET_RECORDER, version);
    if (settings.follows_tensorrt)
        install(builder->implementation, hooks, version);
}

void tensorrt_follow_refitter(const struct tensorrt_object *refitter, int version)
{
    await_recorder(refitter, REFITTER_SET_RECORDER, version);
}

#include "watch/tensorrt.h"

#include "base/settings.h"
#include "process/hooks.h"
#include "process/triage.h"
#include "watch/tensorrt_engines.h"
#include "watch/tensorrt_log.h"
#include "watch/tensorrt_records.h"

#define SMALLEST_OBJECT_ADDRESS 4096 /* TensorRT 10 and 11 fail with NULL plus an offset */

static int header_version(const struct call *call)
{
    return (int)call_argument(call, call->function->source_count - 1U);
}

static int library_version(const struct call *call)
{
    int (*get_version)(void) = hooks_real_address(call->provider, "getInferLibVersion");
    return get_version ? get_version() : 0;
}

static void listen_to_logger(UNUSED struct thread *thread, const struct call *call)
{
    if (header_version(call) < TENSORRT_12)
        tensorrt_log_listen_to_logger(
            (const void *)call_argument(call, call->function->source_count - 2U),
            header_version(call));
}

/* With the headers of another major version, the program calls the wrong methods. */
static void follow(const struct call *call, const struct tensorrt_object *made, int version)
{
    if (version < TENSORRT_8_5 || version >= TENSORRT_12 ||
        tensorrt_major(version) != tensorrt_major(header_version(call))) {
        LOCKED;
        writer_note_gap_once("tensorrt-unfollowed");
    } else if (function_is_named(call->function, "createInferRuntime*")) {
        tensorrt_follow_runtime(made, version);
    } else if (function_is_named(call->function, "createInferBuilder*")) {
        tensorrt_follow_builder(made, version);
    } else {
        tensorrt_follow_refitter(made, version);
    }
}

static void observe_creation(struct thread *thread, const struct call *call)
{
    int version = library_version(call);
    bool is_created = call_result_address(call) >= SMALLEST_OBJECT_ADDRESS;
    struct record_builder record;
    tensorrt_record_begin(&record, thread, CUDATRACE_RECORD_TENSORRT);
    fields_add(&record, FIELD_function, "%s", call->function->name);
    fields_add(&record, FIELD_object, "%u", call->provider);
    fields_add(&record, FIELD_header, "%d", header_version(call));
    fields_add(&record, FIELD_library, "%d", version);
    fields_add(&record, FIELD_created, "%d", is_created);
    fields_add(&record, FIELD_heard, "%d", settings.hears_tensorrt);
    tensorrt_record_end(&record);
    if (is_created)
        follow(call, (const struct tensorrt_object *)call_result_address(call), version);
    else
        triage_note_failure();
}

const struct observer tensorrt_observers[] = {
    {"createInfer*", listen_to_logger, BEFORE},
    {"createInfer*", observe_creation, AFTER_ANY},
    {0},
};

#include "watch/tensorrt_calls.h"

#include <inttypes.h>
#include <string.h>

#include "process/hash_ids.h"
#include "process/origins.h"
#include "process/triage.h"
#include "store/publisher.h"
#include "watch/tensorrt_log.h"
#include "watch/tensorrt_records.h"

static const char family_names[FAMILY_COUNT][8] = {"engine", "context", "shape", "address", "run"};

/* For each family, the key of its last failure; or 0 once that was made up for. Each context has
 * the same for its own failures. This one is for a server that makes a context for each request. */
static uint64_t awaited[FAMILY_COUNT];

void tensorrt_calls_reset(void)
{
    memset(awaited, 0, sizeof awaited);
}

void tensorrt_call_begin_record(struct record_builder *record, struct thread *thread,
                                const struct method_call *call,
                                const struct execution_context *context, const char *outcome)
{
    tensorrt_record_begin(record, thread, CUDATRACE_RECORD_TENSORRT_CALL);
    fields_add(record, FIELD_function, "%s", call->name);
    fields_add(record, FIELD_class, "%s", family_names[call->family]);
    fields_add(record, FIELD_outcome, "%s", outcome);
    fields_add(record, FIELD_start, "%" PRIu64, call->start);
    fields_add(record, FIELD_library, "%d", call->version);
    if (!context)
        return;
    fields_add(record, FIELD_id, "%" PRIu32, context->number);
    fields_add(record, FIELD_handle, "%p", context->engine);
    fields_add(record, FIELD_count, "%" PRIu32, context->tensor_count);
    fields_add(record, FIELD_context, "%u", context->cuda_context);
    moment_add_fields(record, MOMENT_KEYS(made), context->made);
    moment_add_fields(record, MOMENT_KEYS(gone), context->engine_gone);
}

void tensorrt_call_record(struct thread *thread, const struct method_call *call,
                          const struct execution_context *context, const char *outcome)
{
    struct record_builder record;
    tensorrt_call_begin_record(&record, thread, call, context, outcome);
    tensorrt_record_end(&record);
}

/* Never 0. Only a success with the same engine and tensor makes up for a failure. */
static uint64_t key_of(const struct method_call *call, const struct execution_context *context)
{
    return hash_mix(call->subject, context ? (uintptr_t)context->engine : 0) | 1;
}

void tensorrt_call_begin_failure(struct record_builder *record, struct thread *thread,
                                 const struct method_call *call, struct execution_context *context)
{
    __atomic_store_n(&awaited[call->family], key_of(call, context), __ATOMIC_RELAXED);
    if (context) {
        context->awaited[call->family] = key_of(call, context);
        context->was_refused_since_run |= call->family != FAMILY_RUN;
    }
    triage_note_failure();
    tensorrt_log_record_warnings();
    tensorrt_call_begin_record(record, thread, call, context, "failed");
}

static bool ends_wait(uint64_t *awaited_key, uint64_t key)
{
    if (LIKELY(__atomic_load_n(awaited_key, __ATOMIC_RELAXED) != key))
        return false;
    __atomic_store_n(awaited_key, 0, __ATOMIC_RELAXED);
    return true;
}

HOT bool tensorrt_call_recovers(const struct method_call *call, struct execution_context *context)
{
    uint64_t key = key_of(call, context);
    bool is_recovery = ends_wait(&awaited[call->family], key);
    if (context)
        is_recovery |= ends_wait(&context->awaited[call->family], key);
    if (context && call->family == FAMILY_RUN && context->was_refused_since_run) {
        context->was_refused_since_run = false;
        is_recovery = true;
    }
    return is_recovery;
}

void tensorrt_call_note_success(struct thread *thread, const struct method_call *call,
                                struct execution_context *context)
{
    if (UNLIKELY(tensorrt_call_recovers(call, context)))
        tensorrt_call_record(thread, call, context, "recovered");
}

bool tensorrt_call_lacks_engine(struct thread *thread, const struct method_call *call,
                                struct execution_context *context)
{
    if (LIKELY(!context->engine_gone.ticks))
        return false;
    if (!context->is_orphan_recorded) {
        context->is_orphan_recorded = true;
        triage_note_failure();
        tensorrt_call_record(thread, call, context, "orphaned");
        publisher_publish();
    }
    return true;
}

bool tensorrt_call_may_be_followed(struct thread *thread, const struct method_call *call,
                                   struct execution_context *context)
{
    return context->runner != thread && !tensorrt_call_lacks_engine(thread, call, context);
}

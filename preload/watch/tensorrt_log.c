#include "watch/tensorrt_log.h"

#include <string.h>

#include "base/settings.h"
#include "base/stack.h"
#include "common/tensorrt_abi.h"
#include "process/object_table.h"
#include "process/triage.h"
#include "process/virtual_methods.h"
#include "watch/nvtx.h"
#include "watch/tensorrt_records.h"

#define KEPT_WARNINGS 8
#define WARNING_SIZE 512
#define UNKNOWN_OPERATOR "No importer registered for op: "

/* Each is a finished record. */
static _Alignas(uint64_t) char warnings[KEPT_WARNINGS][WARNING_SIZE];
static uint64_t warning_count;
static __thread bool is_muted;
static __thread char unknown_operator[48];

void tensorrt_log_mute(bool is_on)
{
    is_muted = is_on;
}

void tensorrt_log_reset(void)
{
    warning_count = 0;
}

void tensorrt_log_record_warnings(void)
{
    LOCKED;
    uint64_t oldest = warning_count > KEPT_WARNINGS ? warning_count - KEPT_WARNINGS : 0;
    for (uint64_t i = oldest; i < warning_count; i++)
        writer_emit(ALLOTMENT_TENSORRT, warnings[i % KEPT_WARNINGS]);
    warning_count = 0;
}

static void keep_warning(struct thread *thread, const char *message)
{
    struct record_builder record;
    LOCKED;
    fields_init(&record, warnings[warning_count++ % KEPT_WARNINGS], WARNING_SIZE,
                CUDATRACE_RECORD_LOG, thread->shared->thread, arch_ticks());
    fields_add(&record, FIELD_source, "tensorrt");
    fields_add(&record, FIELD_level, "warning");
    fields_add(&record, FIELD_text, "%s", message);
    fields_finish(&record);
}

void tensorrt_log_begin_error(struct record_builder *record, struct thread *thread)
{
    tensorrt_log_record_warnings();
    tensorrt_record_begin(record, thread, CUDATRACE_RECORD_LOG);
    triage_note_failure();
    fields_add(record, FIELD_source, "tensorrt");
    fields_add(record, FIELD_level, "error");
    fields_add(record, FIELD_depth, "%u", thread->shared->depth);
    nvtx_describe(thread, record);
}

static void record_error(struct thread *thread, const char *message)
{
    struct record_builder record;
    tensorrt_log_begin_error(&record, thread);
    fields_add_at_most(&record, FIELD_text, MAX_MESSAGE_BYTES, "%s", message);
    tensorrt_record_end(&record);
}

const char *tensorrt_log_unknown_operator(void)
{
    return unknown_operator;
}

static void note_unknown_operator(const char *message)
{
    const char *name = strstr(message, UNKNOWN_OPERATOR);
    if (!name)
        return;
    name += strlen(UNKNOWN_OPERATOR);
    const char *end = strstr(name, ". ");
    size_t length =
        end && (size_t)(end - name) < sizeof unknown_operator ? (size_t)(end - name) : 0;
    *(char *)mempcpy(unknown_operator, name, length) = '\0';
}

/* Many programs write their own messages to the same logger, and those may hold their data. */
static bool is_from_library(void)
{
    struct stack stack;
    stack_capture(&stack);
    LOCKED;
    for (unsigned i = 0; i < stack.count; i++) {
        const struct object *object = objects_find(stack.frames[i]);
        if (object && object->name.library != CUDA_LIBRARY_NONE)
            return true;
    }
    return false;
}

static void hear(int severity, const char *message)
{
    KEEP_ERRNO;
    struct thread *thread = message ? tensorrt_enter(STACK_POSITION) : NULL;
    if (!thread)
        return;
    thread_note_trouble(arch_ticks());
    if (is_from_library())
        (severity == TENSORRT_SEVERITY_WARNING ? keep_warning : record_error)(thread, message);
    guard_leave();
}

static void on_log(void *logger, int severity, const char *message)
{
    __auto_type real = REAL_METHOD(logger, on_log);
    if (is_muted)
        return;
    if (severity <= TENSORRT_SEVERITY_WARNING)
        hear(severity, message);
    else if (severity == TENSORRT_SEVERITY_INFO && message)
        note_unknown_operator(message);
    real(logger, severity, message);
}

static bool on_report(void *recorder, int code, const char *message)
{
    __auto_type real = REAL_METHOD(recorder, on_report);
    if (is_muted)
        return false;
    hear(TENSORRT_SEVERITY_ERROR, message);
    return real(recorder, code, message);
}

void tensorrt_log_listen_to(const void *object, enum tensorrt_method method, const void *hook,
                            int version)
{
    if (!object || !settings.hears_tensorrt ||
        virtual_methods_replace(object, tensorrt_slot(method, version), hook, version))
        return;
    LOCKED;
    writer_note_gap_once("logger-unheard");
}

void tensorrt_log_listen_to_logger(const void *logger, int version)
{
    tensorrt_log_listen_to(logger, LOGGER_LOG, on_log, version);
}

void tensorrt_log_listen_to_recorder(const void *recorder, int version)
{
    tensorrt_log_listen_to(recorder, RECORDER_REPORT_ERROR, on_report, version);
}

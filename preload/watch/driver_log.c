#include "watch/driver_log.h"

#include "base/stack.h"
#include "common/abi.h"
#include "process/bare_calls.h"
#include "process/triage.h"
#include "store/session.h"

#define MAX_MESSAGE_BYTES 2048

typedef void log_callback(void *data, int level, char *message, size_t length);

static bool has_room(void)
{
    LOCKED;
    return writer_has_room(ALLOTMENT_LOG);
}

static void on_message(void *data, int level, char *message, size_t length)
{
    (void)data;
    if (guard_is_busy() || session_is_off())
        return;
    KEEP_ERRNO;
    guard_enter(STACK_POSITION);
    /* Outside any call that we see, this is the only sign of who went wrong. */
    struct thread *thread = thread_if_known();
    if (thread)
        bare_calls_open(thread, STACK_POSITION);
    uint32_t depth = thread ? thread->shared->depth : 0;
    struct stack stack = {0};
    if (depth == 0 && level == LOG_LEVEL_ERROR && has_room())
        stack_capture(&stack);
    /* The call that failed was not seen, so this is all that shows it. */
    if (depth == 0 && level == LOG_LEVEL_ERROR)
        triage_judge_log(&stack);
    if (thread) {
        series_end(thread);
        call_mark_enclosing(thread, depth, arch_ticks());
    }
    {
        LOCKED;
        struct record_builder *record = writer_begin(CUDATRACE_RECORD_LOG);
        fields_add(record, FIELD_source, "driver");
        fields_add(record, FIELD_level, "%s", level == LOG_LEVEL_ERROR ? "error" : "warning");
        fields_add(record, FIELD_depth, "%u", depth);
        stack_add_field(record, &stack);
        fields_add_at_most(record, FIELD_text, MAX_MESSAGE_BYTES, "%.*s", (int)length, message);
        writer_end(ALLOTMENT_LOG);
        triage_count_trouble();
    }
    guard_leave();
}

void driver_log_start(void *register_callback)
{
    int (*subscribe)(log_callback * callback, void *data, void **handle) = register_callback;
    void *handle = NULL;
    if (subscribe)
        subscribe(on_message, NULL, &handle);
}

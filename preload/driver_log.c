#include "driver_log.h"

#include "calls.h"
#include "cuda/abi.h"
#include "stack.h"

#define MAX_MESSAGE_BYTES 2048

typedef void log_callback(void *data, int level, char *message, size_t length);

static bool has_room(void)
{
    LOCKED;
    return writer_has_room(BUDGET_LOG);
}

static void on_message(void *data, int level, char *message, size_t length)
{
    (void)data;
    if (guard_busy)
        return;
    KEEP_ERRNO;
    guard_busy = true;
    /* Outside any call that we see, this is the only sign of who went wrong. */
    struct thread *thread = thread_if_known();
    uint32_t depth = thread ? thread->shared->depth : 0;
    struct stack stack = {0};
    if (depth == 0 && level == LOG_LEVEL_ERROR && has_room())
        stack_capture(&stack);
    if (thread)
        call_mark_enclosing(thread, depth, arch_ticks());
    {
        LOCKED;
        struct record_builder *record = writer_begin(CUDATRACE_RECORD_LOG);
        fields_add(record, "source=driver");
        fields_add(record, "level=%s", level == LOG_LEVEL_ERROR ? "error" : "warning");
        fields_add(record, "depth=%u", depth);
        stack_add_field(record, &stack);
        fields_add(record, "text=%.*s",
                   (int)(length < MAX_MESSAGE_BYTES ? length : MAX_MESSAGE_BYTES), message);
        writer_end(BUDGET_LOG);
    }
    guard_busy = false;
}

void driver_log_start(void *register_callback)
{
    int (*subscribe)(log_callback * callback, void *data, void **handle) = register_callback;
    void *handle = NULL;
    if (subscribe)
        subscribe(on_message, NULL, &handle);
}

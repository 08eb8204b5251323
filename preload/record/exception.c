#include "record/exception.h"

#include <string.h>

#include "process/triage.h"
#include "store/writer.h"

#define MAX_MESSAGE_BYTES 2048
#define MAX_NAME_BYTES 512

/* Not the writer's own: reading Python's objects may wait for the GIL, so the lock is not held. */
static _Alignas(uint64_t) char buffer[24 * 1024];
static struct record_builder builder;
static bool is_in_use;

void exception_reset(void)
{
    is_in_use = false;
}

static size_t kept_length(const struct exception *exception)
{
    /* One more shows that it was cut short. */
    return exception->length <= MAX_MESSAGE_BYTES ? exception->length : MAX_MESSAGE_BYTES + 1;
}

bool exception_is_about_gpu(const struct exception *exception)
{
    /* Its message is the key. */
    if (strcmp(exception->type, "KeyError") == 0)
        return false;
    return triage_is_about_gpu(exception->type, strlen(exception->type)) ||
           triage_is_about_gpu(exception->message, kept_length(exception));
}

struct record_builder *exception_begin(const struct exception *exception)
{
    if (__atomic_exchange_n(&is_in_use, true, __ATOMIC_ACQUIRE))
        return NULL;
    fields_init(&builder, buffer, sizeof buffer, CUDATRACE_RECORD_EXCEPTION, guard_thread_id(),
                exception->ticks);
    fields_add(&builder, FIELD_fate, "%s", exception->fate);
    fields_add_at_most(&builder, FIELD_type, MAX_NAME_BYTES, "%s", exception->type);
    if (exception_is_about_gpu(exception))
        fields_add_at_most(&builder, FIELD_text, MAX_MESSAGE_BYTES, "%.*s",
                           (int)kept_length(exception), exception->message);
    return &builder;
}

void exception_add_frame(struct record_builder *record, const char *function, int function_length,
                         const char *file, int file_length, long line)
{
    fields_add_at_most(record, FIELD_function, MAX_NAME_BYTES, "%.*s", function_length, function);
    fields_add_at_most(record, FIELD_file, MAX_NAME_BYTES, "%.*s", file_length, file);
    fields_add(record, FIELD_line, "%ld", line);
}

void exception_end(const struct exception *exception)
{
    fields_finish(&builder);
    bool may_be_caught = strcmp(exception->fate, FATE_THROWN) == 0;
    {
        LOCKED;
        writer_emit(may_be_caught ? ALLOTMENT_SHORTAGES : ALLOTMENT_UNCAUGHT, buffer);
    }
    __atomic_store_n(&is_in_use, false, __ATOMIC_RELEASE);
    if (!may_be_caught && exception_is_about_gpu(exception))
        triage_note_failure();
}

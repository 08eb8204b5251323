#include "record/python_exceptions.h"

#include <string.h>

#include "arch/arch.h"
#include "process/python_objects.h"
#include "record/traceback_text.h"
#include "store/publisher.h"
#include "store/session.h"
#include "store/writer.h"

#define MAX_CAUSES 8
#define MAX_GROUP_MEMBERS 64

/* An exception is printed with a heading for each of its causes, and is seen again at exit. */
static struct recorded {
    const python_object *exception;
    const python_object *traceback;
} last_recorded;

void python_exceptions_reset(void)
{
    last_recorded = (struct recorded){0};
}

static void add_frames(struct record_builder *record, python_object *exception)
{
    python_object *innermost[MAX_EXCEPTION_FRAMES];
    size_t count = 0;
    for (python_object *entry = python_traceback_first(exception); entry;
         entry = python_traceback_next(entry))
        innermost[count++ % MAX_EXCEPTION_FRAMES] = entry;
    for (size_t i = 1; i <= count && i <= MAX_EXCEPTION_FRAMES; i++) {
        python_object *entry = innermost[(count - i) % MAX_EXCEPTION_FRAMES];
        PYTHON_TEXT name = python_traceback_text(entry, "co_name");
        PYTHON_TEXT file = python_traceback_text(entry, "co_filename");
        exception_add_frame(record, name.bytes, (int)name.length, file.bytes, (int)file.length,
                            python_traceback_line(entry));
    }
}

/* One exception of a chain, and the worker's that its message may end with. */
struct link {
    struct exception own;
    char type[PYTHON_TYPE_SIZE];
    bool has_worker;
    struct traceback_text worker;
};

static void link_init(struct link *link, python_object *exception,
                      const struct python_text *message)
{
    python_exception_type(exception, link->type);
    const char *heading = strstr(message->bytes, TRACEBACK_HEADING);
    link->own = (struct exception){.type = link->type,
                                   .message = message->bytes,
                                   .length = heading ? (size_t)(heading - message->bytes)
                                                     : message->length};
    link->has_worker = traceback_text_parse(message->bytes, message->length, &link->worker);
}

static bool is_about_gpu(python_object *exception)
{
    for (int i = 0; exception && i < MAX_CAUSES;
         i++, exception = python_exception_cause(exception)) {
        struct link link;
        PYTHON_TEXT message = python_exception_message(exception);
        link_init(&link, exception, &message);
        if (exception_is_about_gpu(&link.own) ||
            (link.has_worker && exception_is_about_gpu(&link.worker.exception)))
            return true;
    }
    return false;
}

/* Of a group's members, only one is followed. */
static python_object *next_link(python_object *exception)
{
    python_object *member = NULL;
    for (size_t i = 0; i < MAX_GROUP_MEMBERS && (member = python_group_member(exception, i)); i++) {
        if (is_about_gpu(member))
            return member;
    }
    return python_exception_cause(exception) ?: python_group_member(exception, 0);
}

static void record_link(python_object *exception, const char *fate, uint64_t ticks)
{
    struct link link;
    PYTHON_TEXT message = python_exception_message(exception);
    link_init(&link, exception, &message);
    link.own.fate = fate;
    link.own.ticks = ticks;
    struct record_builder *record = exception_begin(&link.own);
    if (!record)
        return;
    add_frames(record, exception);
    exception_end(&link.own);
    if (!link.has_worker)
        return;
    link.worker.exception.fate = FATE_WORKER;
    link.worker.exception.ticks = ticks;
    traceback_text_record(&link.worker);
}

/* A forked child that never called CUDA has no trace yet. */
static bool is_news(python_object *exception)
{
    struct recorded now = {exception, python_traceback_first(exception)};
    if (guard_is_busy() || !session_open_trace())
        return false;
    LOCKED;
    bool is_same =
        now.exception == last_recorded.exception && now.traceback == last_recorded.traceback;
    last_recorded = now;
    return !is_same;
}

static void record_chain(python_object *exception, const char *fate)
{
    if (!is_news(exception))
        return;
    uint64_t ticks = arch_ticks();
    for (int i = 0; exception && i < MAX_CAUSES; i++, exception = next_link(exception))
        record_link(exception, i ? FATE_CAUSE : fate, ticks);
    publisher_publish();
}

/* A traceback starts at the frame that caught the exception, or else at the outermost one. */
static bool has_reached(python_object *exception, const char *function, const char *file_ending)
{
    python_object *entry =
        python_is_exception(exception) ? python_traceback_first(exception) : NULL;
    if (!entry)
        return false;
    PYTHON_TEXT name = python_traceback_text(entry, "co_name");
    PYTHON_TEXT file = python_traceback_text(entry, "co_filename");
    return strcmp(name.bytes, function) == 0 && file.length >= strlen(file_ending) &&
           strcmp(file.bytes + file.length - strlen(file_ending), file_ending) == 0;
}

void python_exceptions_record_last(void)
{
    /* pytest and IPython also put there what they have caught. */
    python_object *last = python_api.PySys_GetObject("last_value");
    if (has_reached(last, "<module>", "") || has_reached(last, "_run_module_as_main", ""))
        record_chain(last, FATE_UNCAUGHT);
}

bool python_exceptions_record_handled(void)
{
    PYTHON_OWNED *type = NULL;
    PYTHON_OWNED *exception = NULL;
    PYTHON_OWNED *traceback = NULL;
    python_api.PyErr_GetExcInfo(&type, &exception, &traceback);
    if (has_reached(exception, "_bootstrap", "/multiprocessing/process.py"))
        record_chain(exception, FATE_UNCAUGHT);
    else if (has_reached(exception, "_bootstrap_inner", "/threading.py") && is_about_gpu(exception))
        record_chain(exception, FATE_THREAD);
    return python_is_exception(exception);
}

void python_exceptions_record_printed(const char *text, size_t length)
{
    static const char catcher[] = ", in _bootstrap\n";
    struct traceback_text traceback;
    if (!traceback_text_parse(text, length, &traceback) ||
        !memmem(traceback.frames, (size_t)(traceback.frames_end - traceback.frames), catcher,
                strlen(catcher)) ||
        !session_open_trace())
        return;
    traceback.exception.fate = FATE_UNCAUGHT;
    traceback.exception.ticks = arch_ticks();
    traceback_text_record(&traceback);
    publisher_publish();
}

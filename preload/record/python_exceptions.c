#include "record/python_exceptions.h"

#include <stdio.h>
#include <string.h>

#include "arch/arch.h"
#include "process/python_api.h"
#include "record/traceback_text.h"
#include "store/publisher.h"
#include "store/session.h"
#include "store/writer.h"

#define MAX_CAUSES 8
#define MAX_ARGUMENTS 4
#define TYPE_SIZE 160

static bool has_recorded_ending;

void python_exceptions_reset(void)
{
    has_recorded_ending = false;
}

/* NULL, with no error left, if it has none. Unlike getattr, this passes by __getattr__. */
static python_object *member_of(python_object *object, const char *name)
{
    PYTHON_OWNED *key = object ? python_api.PyUnicode_FromString(name) : NULL;
    python_object *member = key ? python_api.PyObject_GenericGetAttr(object, key) : NULL;
    python_api.PyErr_Clear();
    return member;
}

/* It lasts as long as the string. NULL for any other object. */
static const char *text_of(python_object *object, size_t *length)
{
    ssize_t size = 0;
    const char *text = object ? python_api.PyUnicode_AsUTF8AndSize(object, &size) : NULL;
    python_api.PyErr_Clear();
    *length = text ? (size_t)size : 0;
    return text;
}

static bool is_exception(python_object *object)
{
    PYTHON_OWNED *type = object ? python_api.PyObject_Type(object) : NULL;
    return type && python_api.PyType_IsSubtype(type, *python_api.PyExc_BaseException);
}

static void name_type(python_object *exception, char name[TYPE_SIZE])
{
    size_t unused = 0;
    PYTHON_OWNED *type = python_api.PyObject_Type(exception);
    PYTHON_OWNED *own_name = python_api.PyObject_GetAttrString(type, "__name__");
    const char *own = text_of(own_name, &unused) ?: "Exception";
    PYTHON_OWNED *module_name = python_api.PyObject_GetAttrString(type, "__module__");
    const char *module = text_of(module_name, &unused) ?: "builtins";
    if (strcmp(module, "builtins") == 0 || strcmp(module, "__main__") == 0)
        snprintf(name, TYPE_SIZE, "%s", own);
    else
        snprintf(name, TYPE_SIZE, "%s.%s", module, own);
}

/* Its first argument that is a string. str() could run the program's code a second time. */
static const char *message_of(python_object *exception, size_t *length)
{
    PYTHON_OWNED *arguments = member_of(exception, "args");
    const char *text = NULL;
    for (ssize_t i = 0; arguments && !text && i < MAX_ARGUMENTS; i++)
        text = text_of(python_api.PyTuple_GetItem(arguments, i), length);
    return text ?: "";
}

/* What led to it, or the first of a group; or NULL. The exception keeps it alive. */
static python_object *cause_of(python_object *exception)
{
    PYTHON_OWNED *cause =
        python_api.PyException_GetCause(exception) ?: python_api.PyException_GetContext(exception);
    PYTHON_OWNED *group = member_of(exception, "exceptions");
    python_object *first = group ? python_api.PyTuple_GetItem(group, 0) : NULL;
    python_api.PyErr_Clear();
    if (is_exception(first))
        return first;
    return is_exception(cause) ? cause : NULL;
}

/* The name or the file of a traceback entry's function, which the entry keeps alive. */
static const char *code_text(python_object *entry, const char *key, size_t *length)
{
    PYTHON_OWNED *frame = member_of(entry, "tb_frame");
    PYTHON_OWNED *code = member_of(frame, "f_code");
    PYTHON_OWNED *string = member_of(code, key);
    return text_of(string, length) ?: "";
}

static void add_frames(struct record_builder *record, python_object *exception)
{
    python_object *innermost[MAX_EXCEPTION_FRAMES];
    size_t count = 0;
    PYTHON_OWNED *outermost = python_api.PyException_GetTraceback(exception);
    for (python_object *entry = outermost; entry;) {
        PYTHON_OWNED *next = member_of(entry, "tb_next");
        /* The last is None, which has no such member. */
        if (next)
            innermost[count++ % MAX_EXCEPTION_FRAMES] = entry;
        entry = next;
    }
    for (size_t i = 1; i <= count && i <= MAX_EXCEPTION_FRAMES; i++) {
        python_object *entry = innermost[(count - i) % MAX_EXCEPTION_FRAMES];
        size_t name_length = 0;
        size_t file_length = 0;
        const char *name = code_text(entry, "co_name", &name_length);
        const char *file = code_text(entry, "co_filename", &file_length);
        PYTHON_OWNED *line = member_of(entry, "tb_lineno");
        long number = line ? python_api.PyLong_AsLong(line) : 0;
        python_api.PyErr_Clear();
        exception_add_frame(record, name, (int)name_length, file, (int)file_length, number);
    }
}

/* One exception of a chain, and the worker's that its message may be made of. */
struct link {
    struct exception own;
    char type[TYPE_SIZE];
    bool has_worker;
    struct traceback_text worker;
};

static void link_init(struct link *link, python_object *exception)
{
    name_type(exception, link->type);
    link->own = (struct exception){.type = link->type};
    link->own.message = message_of(exception, &link->own.length);
    link->has_worker = traceback_text_parse(link->own.message, link->own.length, &link->worker);
    if (link->has_worker)
        link->own.length = 0;
}

static bool is_about_gpu(python_object *exception)
{
    for (int i = 0; exception && i < MAX_CAUSES; i++, exception = cause_of(exception)) {
        struct link link;
        link_init(&link, exception);
        if (exception_is_about_gpu(link.has_worker ? &link.worker.exception : &link.own))
            return true;
    }
    return false;
}

static void record_link(python_object *exception, const char *fate, uint64_t ticks)
{
    struct link link;
    link_init(&link, exception);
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

/* A forked child that never called CUDA has none yet. */
static bool open_trace(void)
{
    return !guard_is_busy() && session_open_trace();
}

static bool is_first_ending(void)
{
    return !__atomic_exchange_n(&has_recorded_ending, true, __ATOMIC_RELAXED);
}

static void record_chain(python_object *exception, const char *fate)
{
    uint64_t ticks = arch_ticks();
    for (int i = 0; exception && i < MAX_CAUSES; i++, exception = cause_of(exception))
        record_link(exception, i ? FATE_CAUSE : fate, ticks);
    publisher_publish();
}

static void record_ending(python_object *exception)
{
    if (open_trace() && is_first_ending())
        record_chain(exception, FATE_UNCAUGHT);
}

/* A traceback starts at the frame that caught the exception, or else at the outermost one. */
static bool has_reached(python_object *exception, const char *function, const char *file_ending)
{
    size_t length = 0;
    PYTHON_OWNED *entry =
        is_exception(exception) ? python_api.PyException_GetTraceback(exception) : NULL;
    if (strcmp(code_text(entry, "co_name", &length), function) != 0)
        return false;
    const char *file = code_text(entry, "co_filename", &length);
    return length >= strlen(file_ending) &&
           strcmp(file + length - strlen(file_ending), file_ending) == 0;
}

void python_exceptions_record_last(void)
{
    /* pytest and IPython also put there what they have caught. */
    python_object *last = python_api.PySys_GetObject("last_value");
    if (has_reached(last, "<module>", "") || has_reached(last, "_run_module_as_main", ""))
        record_ending(last);
}

bool python_exceptions_record_handled(void)
{
    /* Each exception of a chain is printed with a heading of its own. */
    static __thread bool has_recorded_thread;
    PYTHON_OWNED *type = NULL;
    PYTHON_OWNED *exception = NULL;
    PYTHON_OWNED *traceback = NULL;
    python_api.PyErr_GetExcInfo(&type, &exception, &traceback);
    if (has_reached(exception, "_bootstrap", "/multiprocessing/process.py")) {
        record_ending(exception);
    } else if (has_reached(exception, "_bootstrap_inner", "/threading.py") &&
               !has_recorded_thread && is_about_gpu(exception) && open_trace()) {
        has_recorded_thread = true;
        record_chain(exception, FATE_THREAD);
    }
    return is_exception(exception);
}

void python_exceptions_record_printed(const char *text, size_t length)
{
    static const char catcher[] = ", in _bootstrap\n";
    struct traceback_text traceback;
    if (!traceback_text_parse(text, length, &traceback) ||
        !memmem(traceback.frames, (size_t)(traceback.frames_end - traceback.frames), catcher,
                strlen(catcher)) ||
        !open_trace() || !is_first_ending())
        return;
    traceback.exception.fate = FATE_UNCAUGHT;
    traceback.exception.ticks = arch_ticks();
    traceback_text_record(&traceback);
    publisher_publish();
}

#include "intercept/python_endings.h"

#include <string.h>
#include <unistd.h>

#include "intercept/import_slots.h"
#include "process/objects.h"
#include "process/python_api.h"
#include "process/python_interpreter.h"
#include "record/python_exceptions.h"
#include "record/traceback_text.h"
#include "store/session.h"

#define BYTES_BEFORE_HEADING 256 /* for a rank, or a worker's name */
#define WORKER_HEADING "Process "

static enum {
    UNKNOWN,
    FOUND,
    WATCHED,
    LACKING
} state;
static bool was_started_by_main_thread;

static void look_at_traceback(const char *text, size_t length)
{
    python_object *type = NULL;
    python_object *value = NULL;
    python_object *traceback = NULL;
    int gil = python_api.PyGILState_Ensure();
    python_api.PyErr_Fetch(&type, &value, &traceback);
    bool is_handling = python_exceptions_record_handled();
    python_exceptions_record_last();
    python_api.PyErr_Restore(type, value, traceback);
    python_api.PyGILState_Release(gil);
    if (!is_handling && strncmp(text, WORKER_HEADING, strlen(WORKER_HEADING)) == 0)
        python_exceptions_record_printed(text, length);
}

/* faulthandler writes from a signal handler, but under another heading. */
static ssize_t write_for_python(int file, const void *bytes, size_t size)
{
    ssize_t written = write(file, bytes, size);
    if (file != STDERR_FILENO || written <= 0 || guard_is_busy() || session_is_off())
        return written;
    KEEP_ERRNO;
    size_t length = (size_t)written;
    if (memmem(bytes, length < BYTES_BEFORE_HEADING ? length : BYTES_BEFORE_HEADING,
               TRACEBACK_HEADING, strlen(TRACEBACK_HEADING)) &&
        python_object_id())
        look_at_traceback(bytes, length);
    return written;
}

static python_object *look_at_exit(UNUSED python_object *self, UNUSED python_object *unused)
{
    KEEP_ERRNO;
    python_exceptions_record_last();
    return python_api.Py_BuildValue("");
}

/* Python runs this on the main thread. If another asked for it, that one may be anywhere, such as
 * in the middle of taking an import's lock. */
static int register_at_exit(UNUSED void *unused)
{
    static struct python_method method = {"cudatrace", look_at_exit,
                                          PYTHON_METHOD_WITHOUT_ARGUMENTS, NULL};
    KEEP_ERRNO;
    PYTHON_OWNED *name = python_api.PyUnicode_FromString("atexit");
    PYTHON_OWNED *module = name ? python_api.PyImport_GetModule(name) : NULL;
    if (!module && was_started_by_main_thread) {
        module = python_api.PyImport_ImportModule("atexit");
        /* The import runs Python code, in which the program's Ctrl-C may arrive. */
        if (!module && !python_api.PyErr_ExceptionMatches(*python_api.PyExc_Exception))
            return -1;
    }
    PYTHON_OWNED *function = module ? python_api.PyCFunction_NewEx(&method, NULL, NULL) : NULL;
    if (function)
        python_api.Py_DecRef(python_api.PyObject_CallMethod(module, "register", "O", function));
    python_api.PyErr_Clear();
    return 0;
}

/* Returns whether this call did it. */
static bool catch_writes(uint32_t id)
{
    LOCKED;
    const struct object *python = writer_is_open() ? objects_find_id(id) : NULL;
    if (python && state == UNKNOWN)
        state = python_api_find(&python->image) ? FOUND : LACKING;
    if (!python || state != FOUND || !python_api.Py_IsInitialized())
        return false;
    import_slots_redirect(python, "write", write, write_for_python);
    was_started_by_main_thread = guard_thread_id() == (uint32_t)getpid();
    __atomic_store_n(&state, WATCHED, __ATOMIC_RELAXED);
    python_endings_describe();
    return true;
}

void python_endings_watch(void)
{
    if (__atomic_load_n(&state, __ATOMIC_RELAXED) >= WATCHED || !writer_is_open())
        return;
    KEEP_ERRNO;
    uint32_t id = python_object_id();
    if (id && catch_writes(id))
        python_api.Py_AddPendingCall(register_at_exit, NULL);
}

void python_endings_describe(void)
{
    if (__atomic_load_n(&state, __ATOMIC_RELAXED) == WATCHED)
        writer_set_flag(CUDATRACE_WATCHES_PYTHON);
}

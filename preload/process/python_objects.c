#include "process/python_objects.h"

#include <stdio.h>
#include <string.h>

#define MAX_ARGUMENTS 4

/* Pointers after an object's header, where every version that has them keeps them. By name, they
 * could be a subclass's properties, or raise audit events. */
enum member {
    EXCEPTION_ARGUMENTS = 1,
    GROUP_MEMBERS = 8,
    TRACEBACK_NEXT = 0,
    TRACEBACK_FRAME = 1,
    FRAME_CODE = 2, /* before PyFrame_GetCode */
};

static python_object *member_of(python_object *object, enum member member)
{
    return ((python_object **)((char *)object + python_api.header_size))[member];
}

static python_object *item_of(python_object *tuple, size_t index)
{
    python_object *item = tuple ? python_api.PyTuple_GetItem(tuple, (ssize_t)index) : NULL;
    python_api.PyErr_Clear();
    return item;
}

/* A file name may have stray bytes. */
static struct python_text text_of(python_object *string)
{
    python_object *owner =
        string ? python_api.PyUnicode_AsEncodedString(string, "utf-8", "surrogateescape") : NULL;
    char *bytes = NULL;
    ssize_t length = 0;
    if (owner)
        python_api.PyBytes_AsStringAndSize(owner, &bytes, &length);
    python_api.PyErr_Clear();
    return (struct python_text){owner, bytes ?: "", (size_t)length};
}

static struct python_text attribute_text(python_object *object, const char *name)
{
    PYTHON_OWNED *value = python_api.PyObject_GetAttrString(object, name);
    return text_of(value);
}

static bool is_instance(python_object *object, python_object *const *type)
{
    PYTHON_OWNED *own = object && type ? python_api.PyObject_Type(object) : NULL;
    return own && python_api.PyType_IsSubtype(own, *type);
}

bool python_is_exception(python_object *object)
{
    return is_instance(object, python_api.PyExc_BaseException);
}

void python_exception_type(python_object *exception, char name[PYTHON_TYPE_SIZE])
{
    PYTHON_OWNED *type = python_api.PyObject_Type(exception);
    PYTHON_TEXT own = attribute_text(type, "__name__");
    PYTHON_TEXT module = attribute_text(type, "__module__");
    if (!module.length || strcmp(module.bytes, "builtins") == 0 ||
        strcmp(module.bytes, "__main__") == 0)
        snprintf(name, PYTHON_TYPE_SIZE, "%s", own.bytes);
    else
        snprintf(name, PYTHON_TYPE_SIZE, "%s.%s", module.bytes, own.bytes);
}

struct python_text python_exception_message(python_object *exception)
{
    struct python_text text = {.bytes = ""};
    for (size_t i = 0; !text.owner && i < MAX_ARGUMENTS; i++)
        text = text_of(item_of(member_of(exception, EXCEPTION_ARGUMENTS), i));
    return text;
}

python_object *python_exception_cause(python_object *exception)
{
    PYTHON_OWNED *cause =
        python_api.PyException_GetCause(exception) ?: python_api.PyException_GetContext(exception);
    return python_is_exception(cause) ? cause : NULL;
}

python_object *python_group_member(python_object *exception, size_t index)
{
    bool is_group = is_instance(exception, python_api.PyExc_BaseExceptionGroup);
    python_object *member = is_group ? item_of(member_of(exception, GROUP_MEMBERS), index) : NULL;
    return python_is_exception(member) ? member : NULL;
}

python_object *python_traceback_first(python_object *exception)
{
    PYTHON_OWNED *entry = python_api.PyException_GetTraceback(exception);
    PYTHON_OWNED *none = python_api.Py_BuildValue("");
    return entry == none ? NULL : entry;
}

python_object *python_traceback_next(python_object *entry)
{
    return member_of(entry, TRACEBACK_NEXT);
}

struct python_text python_traceback_text(python_object *entry, const char *key)
{
    python_object *frame = member_of(entry, TRACEBACK_FRAME);
    if (!python_api.PyFrame_GetCode)
        return attribute_text(member_of(frame, FRAME_CODE), key);
    PYTHON_OWNED *code = python_api.PyFrame_GetCode(frame);
    return attribute_text(code, key);
}

long python_traceback_line(python_object *entry)
{
    PYTHON_OWNED *line = python_api.PyObject_GetAttrString(entry, "tb_lineno");
    long number = line ? python_api.PyLong_AsLong(line) : 0;
    python_api.PyErr_Clear();
    return number;
}

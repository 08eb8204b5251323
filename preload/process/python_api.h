/* The few functions of CPython that reading an exception takes. None of the preload's uses of them
 * runs the program's Python code, not even a property or an audit hook. */
#pragma once

#include <sys/types.h>

#include "base/elf_image.h"

typedef struct python_object python_object;

struct python_method {
    const char *name;
    python_object *(*call)(python_object *self, python_object *unused);
    int flags;
    const char *documentation;
};

struct python_built_in {
    const char *name;
    python_object *(*define)(void);
};

#define PYTHON_METHOD_WITHOUT_ARGUMENTS 4
#define PYTHON_API_VERSION 1013

/* clang-format off */
#define PYTHON_FUNCTIONS(X) \
    X(const char *, Py_GetVersion, void) \
    X(int, Py_IsInitialized, void) \
    X(int, Py_AddPendingCall, int (*)(void *), void *) \
    X(python_object *, PyGILState_GetThisThreadState, void) \
    X(int, PyGILState_Ensure, void) \
    X(void, PyGILState_Release, int) \
    X(void, Py_DecRef, python_object *) \
    X(python_object *, Py_BuildValue, const char *, ...) \
    X(void, PyErr_Fetch, python_object **, python_object **, python_object **) \
    X(void, PyErr_Restore, python_object *, python_object *, python_object *) \
    X(void, PyErr_Clear, void) \
    X(void, PyErr_GetExcInfo, python_object **, python_object **, python_object **) \
    X(python_object *, PyException_GetCause, python_object *) \
    X(python_object *, PyException_GetContext, python_object *) \
    X(python_object *, PyException_GetTraceback, python_object *) \
    X(python_object *, PyObject_Type, python_object *) \
    X(int, PyType_IsSubtype, python_object *, python_object *) \
    X(python_object *, PyObject_GetAttrString, python_object *, const char *) \
    X(int, PyObject_SetAttrString, python_object *, const char *, python_object *) \
    X(python_object *, PyObject_CallMethod, python_object *, const char *, const char *, ...) \
    X(python_object *, PyTuple_GetItem, python_object *, ssize_t) \
    X(long, PyLong_AsLong, python_object *) \
    X(python_object *, PyUnicode_FromString, const char *) \
    X(python_object *, PyUnicode_AsEncodedString, python_object *, const char *, const char *) \
    X(int, PyBytes_AsStringAndSize, python_object *, char **, ssize_t *) \
    X(python_object *, PySys_GetObject, const char *) \
    X(python_object *, PyImport_GetModuleDict, void) \
    X(python_object *, PyDict_GetItemString, python_object *, const char *) \
    X(python_object *, PyModule_New, const char *) \
    X(python_object *, PyModule_FromDefAndSpec2, python_object *, python_object *, int) \
    X(python_object *, PyCFunction_NewEx, struct python_method *, python_object *, python_object *)
/* clang-format on */

#define PYTHON_FUNCTION_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);

struct python_api {
    PYTHON_FUNCTIONS(PYTHON_FUNCTION_MEMBER)
    python_object **PyExc_BaseException;
    const struct python_built_in **PyImport_Inittab;
    /* These two are NULL in a version that predates them. */
    python_object **PyExc_BaseExceptionGroup;
    python_object *(*PyFrame_GetCode)(python_object *frame);
    size_t header_size; /* of every object */
    unsigned minor;
};

extern struct python_api python_api;

/* False if the object lacks any of them. */
bool python_api_find(const struct elf_image *image);

static inline void python_release(python_object *const *object)
{
    python_api.Py_DecRef(*object);
}

/* For a variable that holds a reference, or NULL, until the end of its scope. */
#define PYTHON_OWNED __attribute__((cleanup(python_release))) python_object

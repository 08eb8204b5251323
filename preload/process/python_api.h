/* The few functions of CPython that reading an exception takes. They are the same in every version,
 * and none of the preload's uses of them runs the program's Python code. */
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

#define PYTHON_METHOD_WITHOUT_ARGUMENTS 4

/* clang-format off */
#define PYTHON_FUNCTIONS(X) \
    X(int, Py_IsInitialized, void) \
    X(int, Py_AddPendingCall, int (*)(void *), void *) \
    X(int, PyGILState_Ensure, void) \
    X(void, PyGILState_Release, int) \
    X(void, Py_DecRef, python_object *) \
    X(python_object *, Py_BuildValue, const char *, ...) \
    X(void, PyErr_Fetch, python_object **, python_object **, python_object **) \
    X(void, PyErr_Restore, python_object *, python_object *, python_object *) \
    X(void, PyErr_Clear, void) \
    X(int, PyErr_ExceptionMatches, python_object *) \
    X(void, PyErr_GetExcInfo, python_object **, python_object **, python_object **) \
    X(python_object *, PyException_GetCause, python_object *) \
    X(python_object *, PyException_GetContext, python_object *) \
    X(python_object *, PyException_GetTraceback, python_object *) \
    X(python_object *, PyObject_Type, python_object *) \
    X(int, PyType_IsSubtype, python_object *, python_object *) \
    X(python_object *, PyObject_GenericGetAttr, python_object *, python_object *) \
    X(python_object *, PyObject_GetAttrString, python_object *, const char *) \
    X(python_object *, PyObject_CallMethod, python_object *, const char *, const char *, ...) \
    X(python_object *, PyTuple_GetItem, python_object *, ssize_t) \
    X(long, PyLong_AsLong, python_object *) \
    X(python_object *, PyUnicode_FromString, const char *) \
    X(const char *, PyUnicode_AsUTF8AndSize, python_object *, ssize_t *) \
    X(python_object *, PySys_GetObject, const char *) \
    X(python_object *, PyImport_GetModule, python_object *) \
    X(python_object *, PyImport_ImportModule, const char *) \
    X(python_object *, PyCFunction_NewEx, struct python_method *, python_object *, python_object *)
/* clang-format on */

#define PYTHON_FUNCTION_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);

struct python_api {
    PYTHON_FUNCTIONS(PYTHON_FUNCTION_MEMBER)
    python_object **PyExc_BaseException;
    python_object **PyExc_Exception;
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

/* Reads the parts of a Python exception. The caller holds the GIL. No error is left behind, and an
 * object that is returned is kept alive by the one that was given. */
#pragma once

#include "process/python_api.h"

#define PYTHON_TYPE_SIZE 160

struct python_text {
    python_object *owner;
    const char *bytes; /* UTF-8, terminated; "" for what is no string */
    size_t length;
};

static inline void python_text_deinit(const struct python_text *text)
{
    python_api.Py_DecRef(text->owner);
}

#define PYTHON_TEXT __attribute__((cleanup(python_text_deinit))) const struct python_text

/* Takes NULL too. */
bool python_is_exception(python_object *object);

void python_exception_type(python_object *exception, char name[PYTHON_TYPE_SIZE]);

/* Its first argument that is a string. str() could run the program's code a second time. */
struct python_text python_exception_message(python_object *exception);

/* These give NULL where there is none. */
python_object *python_exception_cause(python_object *exception);
python_object *python_group_member(python_object *exception, size_t index);

/* The entries of a traceback, from the outermost in. */
python_object *python_traceback_first(python_object *exception);
python_object *python_traceback_next(python_object *entry);

/* `key` is "co_name" or "co_filename". */
struct python_text python_traceback_text(python_object *entry, const char *key);
long python_traceback_line(python_object *entry);

/* C++ names. The caller frees each result. */
#pragma once

#include <glib.h>

/* The name as it is, if it is not mangled. */
char *demangle(const char *name);

/* A demangled name without its return type and parameters, and without template arguments if they
 * would make it long. */
char *name_without_parameters(const char *name);

/* The same, with a lambda as "serve::{lambda#1}". */
char *name_of_frame(const char *name);

/* The demangled name if it is short enough for a headline, and else a shorter form. */
char *name_for_headline(const char *name);

/* The types of a demangled function's parameters. NULL for a name without any list of them, such as
 * that of an extern "C" kernel. */
GPtrArray *name_parameters(const char *name);

/* "ns::look_up" for "void ns::look_up<4>(int*)", and for the same as a compiler prints it in an
 * assertion. */
char *name_qualified(const char *name);

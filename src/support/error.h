#pragma once

#include <glib.h>

/* The domain of cudatrace's own errors. Each message names its cause; there are no codes. */
#define CUDATRACE_ERROR g_quark_from_static_string("cudatrace")

#define FAIL(error, ...) g_set_error(error, CUDATRACE_ERROR, 0, __VA_ARGS__)

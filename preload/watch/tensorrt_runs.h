/* The replacements for the methods of an execution context: its setters, and its runs. */
#pragma once

#include "common/tensorrt_abi.h"

struct method_hook {
    enum tensorrt_method method;
    const void *replacement;
};

/* It ends with a row that has no replacement. */
extern const struct method_hook execution_hooks[];

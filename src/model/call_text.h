#pragma once

#include "model/process.h"

/* Appends "cudaMalloc(devPtr=[0x7f00], size=1024)". An output is in square brackets. */
void call_append(GString *text, const struct process *process, const struct call *call);

/* Appends the value at `index`, whose type is given without any '>'. */
void call_append_value(GString *text, const struct process *process, const struct call *call,
                       guint index, const char *type);

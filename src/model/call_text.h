#pragma once

#include "model/process.h"

/* Appends "cudaMalloc(devPtr=[0x7f00], size=1024)". An output is in square brackets. */
void call_append(GString *text, const struct process *process, const struct call *call);

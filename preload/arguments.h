/* Turns the arguments of a call that has returned into a record's values. */
#pragma once

#include "calls.h"

#define MAX_STRING_BYTES 256 /* all of a call's strings together */
#define MAX_CALL_SIZE (sizeof(struct cudatrace_call) + MAX_VALUES * sizeof(uint64_t) + MAX_STRING_BYTES)

/* Writes the values behind `record`, sets its value_count and returns its whole size. */
size_t arguments_capture(const struct call *call, struct cudatrace_call *record);

/* What a call that succeeded wrote through source `index`, or 0 if that was NULL. */
uint64_t arguments_output(const struct call *call, unsigned index);

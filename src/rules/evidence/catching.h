/* A framework turns a failure into an exception, so the traceback that ends a program tells which
 * failure it did not get over. */
#pragma once

#include "model/process.h"

/* The exception that this failure raised, if nothing caught it; or NULL. */
const struct field_list *site_uncaught_exception(const struct process *process,
                                                 const struct site *site);

/* Whether a framework raised it, and it is known that the program did not die of that. A test's
 * failures are left to the test. */
bool site_was_caught(const struct process *process, const struct site *site);

/* Recorded exceptions, of Python and of C++. Each is a record. */
#pragma once

#include "common/exception_fate.h"
#include "model/process.h"

bool exception_has_fate(const struct field_list *exception, const char *fate);

/* "torch.OutOfMemoryError", "std::runtime_error". The caller frees it. */
char *exception_type(const struct field_list *exception);

/* The type and the first line of any message. The caller frees it. */
char *exception_headline(const struct field_list *exception);

/* It and then its causes, outermost first. The caller frees the array. */
GPtrArray *exception_chain(const struct process *process, const struct field_list *exception);

/* The innermost of its chain that is about the GPU, or NULL. */
const struct field_list *exception_gpu_cause(const struct process *process,
                                             const struct field_list *exception);

/* The innermost of its chain that came from a worker, unless only the exception itself is about the
 * GPU; or else that. */
const struct field_list *exception_source(const struct process *process,
                                          const struct field_list *exception);

/* Whether the process was ended by one that no failure of CUDA's leads to, such as a KeyError. */
bool process_died_of_own_mistake(const struct process *process);

/* Whether an exception that ended it would have been recorded. */
bool process_shows_exceptions(const struct process *process);

/* Sets each process's `exception` and `escaped`. */
void exceptions_link(const GPtrArray *processes);

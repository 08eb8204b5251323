/* What a GPU core dump says by itself, whether a trace holds it or someone made it without
 * cudatrace. */
#pragma once

#include "cuda/exceptions.h"
#include "finding/finding.h"

#define UNPRINTED_ASSERTION_FIX \
    "check this kernel's asserts against its data; to see which assert failed, run again without " \
    "core dumps, which keep the driver from printing it"

/* NULL if it has no exception. */
const struct exception *core_exception(const struct field_list *core);

/* Its kernel's demangled name, or NULL. The caller frees it. */
char *core_kernel(const struct field_list *core);

/* "scatter(float*) read or wrote an address that it does not own, at scatter.cu:12", for a core
 * with an exception. The caller frees it. */
char *core_describe_fault(const struct field_list *core);

/* "code", and where in the grid; and "dumped" for a kernel that had not faulted. */
void core_add_evidence(struct finding *finding, const struct field_list *core);

/* "given": the parameters that are addresses. */
void core_add_parameters(struct finding *finding, const struct field_list *core);

/* What to do about the exception, and about a kernel without lines. */
void core_add_fixes(struct finding *finding, const struct field_list *core);

/* For a dump that is all there is. */
struct finding *core_finding(const struct field_list *core);

/* Whether its exception shows that the program is at fault. `core` may be NULL. */
bool core_shows_bug(const struct field_list *core);

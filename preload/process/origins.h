/* An origin is a place in the program: the outermost call that a thread is in, with its native
 * and Python stacks. The trace describes each once, under a number. Called without the lock. */
#pragma once

#include "base/stack.h"
#include "process/call.h"
#include "process/hash_ids.h"
#include "process/object.h"

/* 0 if there is no room for another. */
uint32_t origin_here(const struct thread *thread);

/* For a function that may be called all the time. Once it has had its share of stack walks, the
 * origin has only its caller. */
uint32_t origin_here_sparingly(const struct thread *thread, const struct call *call);

/* The same, but always with the Python stack, which takes no walk. */
uint32_t origin_with_python(struct thread *thread, const struct call *call);

/* For a function that is no open call, such as a method of TensorRT. Its name is a literal. */
uint32_t origin_here_in(const char *function);

/* For a stack that has been walked already. The function's name must last. */
uint32_t origin_of(const char *function, const struct stack *stack, uint32_t python);

struct moment moment_at(const struct thread *thread, uint32_t origin);

/* Adds nothing if it never happened. */
void moment_add_fields(struct record_builder *record, struct moment_keys keys,
                       struct moment moment);

void origin_add_fields(struct record_builder *record, const struct stack *stack, uint32_t python);

/* The first object on the stack that is not the driver or CUPTI; or a runtime, if `skips_runtime`.
 * Needs the lock. */
const struct object *object_of_caller(const struct stack *stack, bool skips_runtime);

/* Whether the call with this stack comes from cuDNN, cuBLAS or the like. Takes the lock. */
bool is_made_by_nvidia_library(const struct stack *stack);

/* Its id, or 0. */
uint32_t object_that_called(const struct stack *stack, bool skips_runtime);

/* That object, for an origin. Needs the lock. */
uint32_t origin_object(uint32_t origin);

void origins_reset(void);

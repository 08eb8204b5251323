/* Records what became of a call of one of TensorRT's methods. A call leaves a record only if it
 * fails, if it is the success after a failure, or if something about it is odd. Called inside the
 * guard, without the lock. */
#pragma once

#include "watch/tensorrt_tensors.h"

struct method_call {
    const char *name; /* a literal */
    enum method_family family;
    int version;
    uint64_t start;
    uint64_t subject; /* a hash of the tensor that a setter is about, or 0 */
};

/* Starts its record, for the caller to add to and to end. `context` may be NULL. */
void tensorrt_call_begin_record(struct record_builder *record, struct thread *thread,
                                const struct method_call *call,
                                const struct execution_context *context, const char *outcome);

/* A whole record, with nothing added. */
void tensorrt_call_record(struct thread *thread, const struct method_call *call,
                          const struct execution_context *context, const char *outcome);

/* Starts a record with the outcome "failed". */
void tensorrt_call_begin_failure(struct record_builder *record, struct thread *thread,
                                 const struct method_call *call, struct execution_context *context);

/* Takes note of a success. Returns whether it makes up for a failure, and so needs a record. Also
 * outside the guard. */
bool tensorrt_call_recovers(const struct method_call *call, struct execution_context *context);

/* The same, with that record. */
void tensorrt_call_note_success(struct thread *thread, const struct method_call *call,
                                struct execution_context *context);

/* False inside this thread's own run of the context, and once the context's engine is gone. */
bool tensorrt_call_may_be_followed(struct thread *thread, const struct method_call *call,
                                   struct execution_context *context);

/* Whether the context's engine is gone, so that nothing may be asked. Such a call often crashes,
 * so the first is recorded before it is made. */
bool tensorrt_call_lacks_engine(struct thread *thread, const struct method_call *call,
                                struct execution_context *context);

void tensorrt_calls_reset(void);

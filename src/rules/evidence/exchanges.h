/* NCCL's exchanges in words. The caller frees every text. */
#pragma once

#include "finding/finding.h"
#include "model/communicators.h"

/* "ncclAllReduce", "ncclSend". Not allocated. */
const char *exchange_function(const struct sequence *sequence, const struct cudatrace_terms *terms);

/* In bytes; 0 for an unknown type. */
uint64_t terms_size(const struct cudatrace_terms *terms);
bool terms_are_bytes(const struct cudatrace_terms *terms);

/* "1024 x float32", "sum", "rank 2" */
char *terms_describe_data(const struct cudatrace_terms *terms);
const char *terms_reduction_name(const struct cudatrace_terms *terms);
char *terms_describe_root(const struct communicator *communicator,
                          const struct cudatrace_terms *terms);

/* "ncclReduce of 1024 x float32, sum, with rank 0 as its root" */
char *exchange_describe(const struct sequence *sequence, const struct cudatrace_terms *terms);

/* Whether PyTorch's backward pass is known to have made it. */
bool exchange_is_in_backward_pass(const struct cudatrace_exchange *exchange);

/* ", from step at train.py:9, main at train.py:30", ", in the backward pass from ..."; or "" */
char *exchange_describe_caller(const struct sequence *sequence,
                               const struct cudatrace_exchange *exchange);

/* Gives the finding the exchange's stacks, and its function as a fact. */
void exchange_attach(struct finding *finding, const struct sequence *sequence,
                     const struct cudatrace_exchange *exchange);

/* For ranks whose loops differ in length: PyTorch's remedies, if the process uses PyTorch. */
void exchange_add_batches_fix(struct finding *finding, const struct process *process);

/* "ranks 0, 2", by their ranks in the job. */
char *sequences_describe(const GPtrArray *sequences);
char *sequence_describe(const struct sequence *sequence);

/* "the communicator of ranks 0-3" */
char *communicator_describe(const struct communicator *communicator);

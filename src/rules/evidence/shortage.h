/* One lack of memory, and what the framework said about it. */
#pragma once

#include "rules/evidence/chain.h"

struct shortage {
    struct chain chain;
    const struct field_list *holdings;
    const struct field_list *device;
    uint64_t asked; /* 0 if the call names no size */
    bool is_on_host;

    /* PyTorch's message is the only place that has the state of its cache. */
    const struct field_list *thrown; /* NULL without one */
    uint64_t in_tensors;             /* 0 if it does not say */
    uint64_t cached_unused;
};

struct shortage shortage_of(const struct process *process, struct chain chain);

bool shortage_is_for_context(const struct shortage *shortage);

/* Whether the other failure is the allocator's earlier try at the same request. */
bool shortage_includes(const struct process *process, const struct shortage *shortage,
                       const struct site *other);

/* How many requests from this place the framework gave up on. */
uint64_t shortage_count(const struct process *process, const struct shortage *shortage);

/* Where all of a GPU's memory was when it ran out. */
#pragma once

#include "rules/evidence/holders.h"
#include "rules/evidence/neighbours.h"

/* In bytes. The last five add up to `total`, unless that is 0 for want of a context to ask. */
struct memory_account {
    struct neighbours neighbours;
    GPtrArray *libraries; /* struct holder; these share `held` */
    GPtrArray *places;
    uint64_t cached_unused; /* the part of `held` that PyTorch keeps for later */
    uint64_t total;

    uint64_t free;
    uint64_t held;
    uint64_t pool_unused;
    uint64_t context; /* 0 where it cannot be told from the others */
    uint64_t others;
};

void memory_account_init(struct memory_account *account, const struct diagnosis *diagnosis,
                         const struct shortage *shortage);
void memory_account_deinit(struct memory_account *account);

/* One line for each part, and the facts. */
void memory_account_add_evidence(const struct memory_account *account,
                                 const struct diagnosis *diagnosis, const struct shortage *shortage,
                                 struct finding *finding);

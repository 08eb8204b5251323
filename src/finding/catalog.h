/* The rules that there are. catalog.def has a row for each that code reports; signatures name the
 * rest. */
#pragma once

#include <stdbool.h>

#include "cuda/blame.h"

#define MAX_RULE_STATUSES 3
#define MAX_RULE_CAUSES 3

/* What a finding that may follow from another rank's is. */
enum job_role {
    WAITS_FOR_PEER,
    MEETS_PEERS_FAILURE, /* so it cannot come before its cause */
    NAMES_ABSENT_RANK,
};

struct rule {
    const char *name;
    struct blame blame;     /* of its findings, unless the code that makes one knows better */
    bool can_be_gpus_fault; /* so it is telling when one of unknown fault keeps to one GPU */
    /* The statuses of the runtime or the driver that are enough to tell it by. */
    int statuses[MAX_RULE_STATUSES];
    bool (*has_status)(int status);
    /* The differences between two runs that can cause it, the likeliest first, as patterns for a
     * trait's "kind name". */
    const char *causes[MAX_RULE_CAUSES];
    enum job_role in_job;
};

#define RULE(id, ...) extern const struct rule rule_##id;
#define DETECTOR(id, reach)
#include "finding/catalog.def"

/* Every rule of catalog.def, and then NULL. */
extern const struct rule *const all_rules[];

/* NULL if there is none. */
const struct rule *rule_named(const char *name);

/* The same, but a name that a later release has stored gets a rule that is only that name. */
const struct rule *rule_named_in_trace(const char *name);

/* False for a rule of a site's own signatures or of a later release, which `explain` may not know.
 */
bool rule_is_built_in(const struct rule *rule);

bool rule_has_status(const struct rule *rule, int status);

/* failed-call, unless the status has a rule of its own. */
const struct rule *rule_for_status(int status);

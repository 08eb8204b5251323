/* Finds work on another stream that may have been writing a suspect's input, with nothing to order
 * the two. */
#pragma once

#include "finding/finding.h"

enum race {
    RACE_NONE,
    RACE_POSSIBLE, /* what the other stream writes, or what the suspect reads, is a guess */
    RACE_ON_INPUT, /* a copy writes where an argument points */
};

/* "race" or "overlap", for the likeliest suspects. */
enum race races_add_evidence(const struct process *process, struct finding *finding,
                             const GPtrArray *groups);

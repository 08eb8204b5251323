/* What the rules share while they judge one log. */
#pragma once

#include "finding/finding.h"
#include "log/clue.h"
#include "survey/log_facts.h"

#define ANY_PROGRAM "PROGRAM"

struct log_case {
    const struct log *log;
    const struct log_survey *survey;
    GHashTable *explained; /* symptoms */
};

/* Marks every symptom of a kind. Returns how many lines those were. */
uint64_t log_explain_kind(struct log_case *it, enum clue_kind kind);

/* "toolkit": which release it is and how that is known, if it is. */
void log_add_release(const struct log_case *it, struct finding *finding, const struct clue *clue);

/* What the user had typed before a clue, fit to paste; or else ANY_PROGRAM. The caller frees it. */
char *log_typed_command(const struct clue *clue);

/* The fix "to PURPOSE: cudatrace run -- COMMAND". */
void log_add_run_line(struct finding *finding, const struct clue *clue, const char *purpose);

bool clues_are_of_one_command(const struct clue *a, const struct clue *b);

#include "rules/log/unexplained.h"

#include <inttypes.h>

#include "support/lists.h"
#include "support/text.h"

bool clue_is_harmless(const struct clue *clue)
{
    return clue->kind == CLUE_SIGNATURE && clue->signature->severity != SIGNATURE_ERROR;
}

static bool is_failure(const struct clue *clue)
{
    return clue->kind != CLUE_MISSING_NEED && clue->kind != CLUE_UNMET_DEPENDENCY &&
           !clue->is_in_warning && !clue_is_harmless(clue);
}

bool log_is_quiet_build(const struct log *log)
{
    FOR_EACH(const struct clue *, clue, log->symptoms) {
        if (is_failure(clue) || !clue->is_during_build)
            return false;
    }
    return true;
}

static bool is_accounted_for(const struct log_case *it, const struct clue *clue)
{
    bool has_cause_on_line = false;
    bool has_note_on_line = false;
    FOR_EACH(const struct clue *, other, it->log->symptoms) {
        if (other->row == clue->row) {
            has_cause_on_line |= g_hash_table_contains(it->explained, other);
            has_note_on_line |= clue_is_harmless(other);
        }
    }
    return g_hash_table_contains(it->explained, clue) ||
           (has_cause_on_line && !has_note_on_line && clue->kind != CLUE_SIGNATURE);
}

/* An error of its own comes before one that passes a failure on. */
static int rank_of(const struct clue *clue)
{
    if (clue->kind == CLUE_GAVE_UP)
        return 2;
    return clue->kind == CLUE_SIGNATURE ? 1 : 0;
}

const struct clue *log_first_unexplained(const struct log_case *it, bool only_in_source)
{
    const struct clue *first = NULL;
    FOR_EACH(const struct clue *, clue, it->log->symptoms) {
        /* A signature says that its message is an error, at whatever level it was printed. */
        bool counts = is_failure(clue) || (clue->kind == CLUE_SIGNATURE && !clue_is_harmless(clue));
        if (counts && (!only_in_source || clue->kind == CLUE_COMPILE_ERROR) &&
            !is_accounted_for(it, clue) && (!first || rank_of(clue) < rank_of(first)))
            first = clue;
    }
    return first;
}

void log_fold_the_rest(const struct log_case *it, struct finding *cause)
{
    uint64_t count = 0;
    uint64_t last_row = 0;
    FOR_EACH(const struct clue *, clue, it->log->symptoms) {
        if (is_failure(clue) && clue->row != last_row && !is_accounted_for(it, clue))
            count += clue->count;
        last_row = clue->row;
    }
    const struct clue *first = log_first_unexplained(it, false);
    if (first && !rank_of(first) && (double)first->order < cause->first_time)
        finding_add_evidence(cause, "before", "line %" PRIu64 ", with no known cause: %s",
                             first->line, first->excerpt);
    if (count)
        finding_add_evidence(cause, "omitted",
                             "%" PRIu64 " other error line%s, with no known cause of %s own", count,
                             text_plural(count), count == 1 ? "its" : "their");
}

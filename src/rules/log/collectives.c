#include "rules/log/collectives.h"

#include <inttypes.h>

#include "support/lists.h"
#include "support/text.h"

#define DEFAULT_GROUP "0"
/* The ranks of one job time out together. Lines further apart may be from a restart. */
#define MAX_LINES_APART 1000

/* The parts of a CLUE_TIMED_OUT. */
enum {
    GROUP,
    RANK,
    NUMBER,
    KIND,
    SIZE
};

static bool agree(const struct clue *a, const struct clue *b, int part)
{
    return g_str_equal(a->parts[part], b->parts[part]);
}

/* A send pairs with a receive, and a batch can hold anything. */
static bool is_collective(const struct clue *clue)
{
    return !text_matches(clue->parts[KIND], "SEND|RECV|COALESCED|UNKNOWN", 0);
}

static bool needs_equal_sizes(const struct clue *clue)
{
    return *clue->parts[SIZE] &&
           text_matches(clue->parts[KIND],
                        "^_?(ALLREDUCE|BROADCAST|REDUCE|ALLGATHER|REDUCE_SCATTER)(_BASE)?$", 0);
}

static bool conflict(const struct clue *a, const struct clue *b)
{
    if (MAX(a->line, b->line) - MIN(a->line, b->line) > MAX_LINES_APART)
        return false;
    if (!agree(a, b, GROUP) || !agree(a, b, NUMBER) || !is_collective(a) || !is_collective(b))
        return false;
    return !agree(a, b, KIND) ||
           (needs_equal_sizes(a) && needs_equal_sizes(b) && !agree(a, b, SIZE));
}

static bool names_other_groups(const struct log *log)
{
    g_autoptr(GPtrArray) groups = log_list(log, CLUE_PROCESS_GROUP);
    FOR_EACH(const struct clue *, group, groups) {
        if (!g_str_equal(group->parts[0], DEFAULT_GROUP))
            return true;
    }
    return false;
}

/* Each group numbers its own ranks and collectives, and not every line names its group. A rank that
 * conflicts with itself is two ranks of different groups. */
static bool may_mix_groups(const GPtrArray *timeouts, const struct clue *one, bool has_other_groups)
{
    if (has_other_groups && !*one->parts[GROUP])
        return true;
    FOR_EACH(const struct clue *, other, timeouts) {
        if (agree(one, other, RANK) && conflict(one, other))
            return true;
    }
    return false;
}

static void add_rank(struct finding *finding, const struct clue *clue)
{
    g_autofree char *size = *clue->parts[SIZE]
                                ? g_strdup_printf(" of %s element%s", clue->parts[SIZE],
                                                  g_str_equal(clue->parts[SIZE], "1") ? "" : "s")
                                : g_strdup("");
    finding_add_evidence(finding, "called", "rank %s: %s%s, on line %" PRIu64, clue->parts[RANK],
                         clue->parts[KIND], size, clue->line);
}

static struct finding *create(const struct clue *a, const struct clue *b)
{
    struct finding *finding =
        finding_create(&rule_collective_mismatch, SEVERITY_ERROR,
                       "ranks %s and %s disagree about collective number %s: they called %s",
                       a->parts[RANK], b->parts[RANK], a->parts[NUMBER],
                       agree(a, b, KIND) ? "it with different sizes" : "different operations");
    finding->blame.fault = FAULT_PROGRAM;
    finding_add_number(finding, "collective", g_ascii_strtoll(a->parts[NUMBER], NULL, 10));
    finding_add_text(finding, "difference", agree(a, b, KIND) ? "count" : "operation");
    add_rank(finding, a);
    add_rank(finding, b);
    finding_add_fix(finding,
                    "make every rank call the same collectives in the same order: look for a "
                    "branch that only some ranks take, or for ranks with different numbers of "
                    "batches; a longer timeout will not help");
    if (agree(a, b, KIND))
        finding_add_fix(finding, "or, if both ranks were on the same line, give the tensor the "
                                 "same shape on every rank");
    log_add_run_line(finding, a, "see the line that each rank was on");
    return finding;
}

struct finding *log_collective_mismatch(const struct log_case *it, const struct clue *timeout)
{
    g_autoptr(GPtrArray) timeouts = log_list(it->log, CLUE_TIMED_OUT);
    bool has_other_groups = names_other_groups(it->log);
    FOR_EACH(const struct clue *, a, timeouts) {
        if (!clues_are_of_one_command(a, timeout) || may_mix_groups(timeouts, a, has_other_groups))
            continue;
        FOR_EACH(const struct clue *, b, timeouts) {
            if (!conflict(a, b) || !clues_are_of_one_command(a, b) ||
                may_mix_groups(timeouts, b, has_other_groups))
                continue;
            struct finding *finding = create(a, b);
            if (!log_find(it->log, CLUE_PROCESS_GROUP, NULL))
                finding->confidence = CONFIDENCE_LIKELY;
            return finding;
        }
    }
    return NULL;
}

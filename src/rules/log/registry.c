#include "rules/log/registry.h"

#include <inttypes.h>

#include "rules/log/mixed_install.h"
#include "rules/log/precedence.h"
#include "rules/log/runtime.h"
#include "rules/log/symptom.h"
#include "rules/log/unexplained.h"
#include "support/lists.h"

#define MAX_FINDINGS 12

/* The findings so far. */
struct judgement {
    struct log_case it;
    GPtrArray *findings;
    GHashTable *sources; /* finding -> the clue that it was made of */
};

static const struct clue *source_of(const struct judgement *judgement,
                                    const struct finding *finding)
{
    return g_hash_table_lookup(judgement->sources, finding);
}

/* Code can find one rule twice, as for two libraries. A signature leaves no more to say. */
static bool says_the_same(const struct judgement *judgement, const struct finding *known,
                          const struct finding *finding, const struct clue *clue)
{
    return g_str_equal(known->title, finding->title) ||
           (known->rule == finding->rule && known->severity >= finding->severity &&
            (clue->kind == CLUE_SIGNATURE ||
             (source_of(judgement, known)->kind == CLUE_SIGNATURE && clue->kind > CLUE_LOADER)));
}

static void report(struct judgement *judgement, struct finding *finding, const struct clue *clue)
{
    FOR_EACH(struct finding *, known, judgement->findings) {
        if (says_the_same(judgement, known, finding, clue)) {
            known->first_time = MIN(known->first_time, (double)clue->order);
            finding_destroy(finding);
            return;
        }
    }
    finding_prepend_evidence(finding, "line", "%" PRIu64 ": %s", clue->line, clue->excerpt);
    finding_add_number(finding, "line", (int64_t)clue->line);
    finding->first_time = (double)clue->order;
    g_ptr_array_add(judgement->findings, finding);
    g_hash_table_insert(judgement->sources, finding, (void *)clue);
}

/* The error that a symptom with many causes is taken to follow from, or NULL. */
static struct finding *find_cause_of(const struct judgement *judgement, const struct clue *clue)
{
    FOR_EACH(struct finding *, finding, judgement->findings) {
        const struct clue *source = source_of(judgement, finding);
        if (finding->severity == SEVERITY_ERROR && clues_are_of_one_command(source, clue) &&
            (!source->is_in_warning || source->kind > CLUE_LOADER))
            return finding;
    }
    return NULL;
}

/* Paths that show two installs say more than any wording of the error that they cause. */
static void judge_mixed_installs(struct judgement *judgement)
{
    struct log_case *it = &judgement->it;
    FOR_EACH(const struct clue *, clue, it->log->symptoms) {
        struct finding *finding =
            g_hash_table_contains(it->explained, clue) ? NULL : log_mixed_install(it, clue);
        if (!finding)
            continue;
        report(judgement, finding, clue);
        FOR_EACH(struct clue *, other, it->log->symptoms) {
            if (clues_are_of_one_message(other, clue))
                g_hash_table_add(it->explained, other);
        }
    }
}

static bool explains(const struct clue *cause, const struct clue *other,
                     const struct finding *finding)
{
    if (cause->kind != CLUE_SIGNATURE || clue_is_harmless(cause))
        return false;
    /* Nothing ties an unknown error to the cause but that it comes next. */
    if (finding->rule == &rule_no_known_cause &&
        (other->order < cause->order || !clues_are_of_one_command(cause, other)))
        return false;
    const char *gpu = g_hash_table_lookup(cause->named_parts, "gpu");
    const char *other_gpu =
        other->named_parts ? g_hash_table_lookup(other->named_parts, "gpu") : NULL;
    if (gpu && other_gpu && !g_str_equal(gpu, other_gpu))
        return false;
    FOR_EACH(const struct wording *, rule, cause->signature->explained_rules) {
        if (g_str_equal(rule->text, finding->rule->name))
            return true;
    }
    return false;
}

static bool follows_from_a_finding(const struct judgement *judgement, const struct clue *clue)
{
    const struct finding *cause = find_cause_of(judgement, clue);
    return cause && !clue_is_harmless(clue) && !explains(clue, source_of(judgement, cause), cause);
}

static void judge_tier(struct judgement *judgement, enum tier tier)
{
    struct log_case *it = &judgement->it;
    g_autoptr(GPtrArray) folded = g_ptr_array_new();
    FOR_EACH(struct clue *, clue, it->log->symptoms) {
        if (tier_of(clue) != tier || g_hash_table_contains(it->explained, clue) ||
            findings_count(judgement->findings, SEVERITY_ERROR) == MAX_FINDINGS)
            continue;
        if (tier >= TIER_GENERAL && follows_from_a_finding(judgement, clue)) {
            g_ptr_array_add(folded, clue);
            continue;
        }
        g_hash_table_add(it->explained, clue);
        struct finding *finding = log_judge_symptom(it, clue);
        if (finding)
            report(judgement, finding, clue);
        else
            g_hash_table_remove(it->explained, clue);
    }
    if (!folded->len)
        return;
    struct finding *cause = find_cause_of(judgement, folded->pdata[0]);
    if (!*finding_evidence(cause, "follows"))
        log_add_statuses(cause, folded);
}

/* A cause takes the place of what its signature says follows from it. */
static void fold_consequences(struct judgement *judgement)
{
    for (guint i = judgement->findings->len; i-- > 0;) {
        const struct finding *consequence = judgement->findings->pdata[i];
        FOR_EACH(struct finding *, cause, judgement->findings) {
            if (cause == consequence || !explains(source_of(judgement, cause),
                                                  source_of(judgement, consequence), consequence))
                continue;
            finding_add_evidence(cause, "follows", "line %s",
                                 finding_evidence(consequence, "line"));
            cause->first_time = MIN(cause->first_time, consequence->first_time);
            g_ptr_array_remove_index(judgement->findings, i);
            break;
        }
    }
}

/* Findings that come from warnings do not count, since the program outlived those. */
static bool has_cause(const struct judgement *judgement)
{
    FOR_EACH(const struct finding *, finding, judgement->findings) {
        if (finding->severity == SEVERITY_ERROR && !source_of(judgement, finding)->is_in_warning)
            return true;
    }
    return false;
}

static void report_unknown(struct judgement *judgement)
{
    const struct finding *first = has_cause(judgement) ? judgement->findings->pdata[0] : NULL;
    const struct clue *clue = log_first_unexplained(&judgement->it, first != NULL);
    if (!clue || (first && (double)clue->order > first->first_time))
        return;
    g_hash_table_add(judgement->it.explained, (void *)clue);
    if (clue->kind == CLUE_SIGNATURE) {
        report(judgement, log_judge_symptom(&judgement->it, clue), clue);
        return;
    }
    struct finding *finding =
        finding_create(&rule_no_known_cause, SEVERITY_ERROR,
                       "no known cause; the first error is on line %" PRIu64, clue->line);
    finding_add_fix(finding, "start at that line: later errors usually follow from the first");
    report(judgement, finding, clue);
}

GPtrArray *diagnose_log(const struct log *log, const struct log_survey *survey, bool has_failed)
{
    GPtrArray *findings = LIST_OWNING(finding_destroy);
    g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) sources = g_hash_table_new(NULL, NULL);
    struct judgement judgement = {{log, survey, explained}, findings, sources};
    if (!has_failed && log_is_quiet_build(log))
        return findings;
    judge_mixed_installs(&judgement);
    log_drop_rivals(&judgement.it);
    for (enum tier tier = 0; tier < TIER_NO_CAUSE; tier++)
        judge_tier(&judgement, tier);
    findings_sort(findings);
    report_unknown(&judgement);
    fold_consequences(&judgement);
    findings_sort(findings);
    if (findings->len > MAX_FINDINGS)
        g_ptr_array_set_size(findings, MAX_FINDINGS);
    if (findings_count(findings, SEVERITY_ERROR))
        log_fold_the_rest(&judgement.it, findings->pdata[0]);
    return findings;
}

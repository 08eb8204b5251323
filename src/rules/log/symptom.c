#include "rules/log/symptom.h"

#include "rules/log/precedence.h"
#include "rules/log/rules.h"
#include "support/lists.h"

static log_rule *const rules[LAST_SYMPTOM + 1] = {
    [CLUE_MISSING_HEADER] = log_missing_header,
    [CLUE_NOT_A_HEADER] = log_not_a_header,
    [CLUE_COMPILER_REJECTED] = log_compiler_rejected,
    [CLUE_UNPARSED_HEADER] = log_unparsed_header,
    [CLUE_NO_TOOLKIT] = log_no_toolkit,
    [CLUE_ARCHITECTURE] = log_architecture,
    [CLUE_MISSPELT_TARGET] = log_misspelt_target,
    [CLUE_OLD_TARGET] = log_old_target,
    [CLUE_NOT_AS_CUDA] = log_not_as_cuda,
    [CLUE_FRAMEWORK_MISMATCH] = log_framework_mismatch,
    [CLUE_PTX_VERSION] = log_ptx_version,
    [CLUE_MIXED_TOOLKIT] = log_mixed_toolkit,
    [CLUE_MISSING_LINK_NAME] = log_missing_link_name,
    [CLUE_MISSING_NEED] = log_missing_need,
    [CLUE_UNDEFINED] = log_undefined,
    [CLUE_FLAG_AS_COMMAND] = log_flag_as_command,
    [CLUE_UNMET_DEPENDENCY] = log_unmet_dependency,
    [CLUE_LOADER] = log_loader,
    [CLUE_STATUS_NAME] = log_status,
    [CLUE_STATUS_CODE] = log_status,
    [CLUE_TENSORRT] = log_tensorrt,
    [CLUE_ASSERTION] = log_assertion,
    [CLUE_SIGNATURE] = log_signature,
};

/* What code would have made of a symptom that a signature has taken, with nothing marked. */
static struct finding *judge_aside(const struct log_case *it, const struct clue *clue)
{
    g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
    return rules[clue->kind](&(struct log_case){it->log, it->survey, explained}, clue);
}

/* These come only of files that the log or the machine shows, which no wording can know of. */
static bool rests_on_files(const struct finding *finding)
{
    return finding->rule == &rule_soname_mismatch || finding->rule == &rule_library_not_on_path ||
           finding->rule == &rule_header_not_on_path || *finding_text_fact(finding, "link");
}

/* A rule has the same facts, whichever way it was found. */
static void inherit_facts(struct finding *finding, const struct finding *judged)
{
    FOR_EACH(const struct fact *, fact, judged->facts) {
        for (guint i = finding->facts->len; i-- > 0;) {
            if (g_str_equal(((const struct fact *)finding->facts->pdata[i])->key, fact->key))
                g_ptr_array_remove_index(finding->facts, i);
        }
        if (fact->text)
            finding_add_text(finding, fact->key, fact->text);
        else
            finding_add_number(finding, fact->key, fact->number);
    }
}

struct finding *log_judge_symptom(struct log_case *it, const struct clue *clue)
{
    struct finding *finding = rules[clue->kind](it, clue);
    if (clue->kind != CLUE_SIGNATURE || finding->severity != SEVERITY_ERROR)
        return finding;
    FOR_EACH(const struct clue *, rival, it->log->symptoms) {
        struct finding *judged = tier_of(rival) == TIER_JUDGED && rival->row == clue->row &&
                                         clues_are_of_one_message(rival, clue)
                                     ? judge_aside(it, rival)
                                     : NULL;
        if (!judged)
            continue;
        bool is_better = rests_on_files(judged);
        if (judged->rule == finding->rule)
            inherit_facts(finding, judged);
        finding_destroy(judged);
        if (is_better) {
            finding_destroy(finding);
            return rules[rival->kind](it, rival);
        }
    }
    return finding;
}

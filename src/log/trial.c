#include "log/trial.h"

#include "log/pattern_index.h"
#include "log/reader.h"
#include "support/error.h"
#include "support/lists.h"

#define FAIL_AT(line, format, ...) \
    FAIL(error, "%s:%u: " format, signature->file, line, ##__VA_ARGS__)

bool signature_compiles(const struct signature *signature, GError **error)
{
    g_autoptr(GPtrArray) templates = signature_templates(signature);
    FOR_EACH(const struct template *, template, templates) {
        g_autofree char *problem = template_problem(template);
        if (problem) {
            FAIL_AT(template->line, "%s", problem);
            return false;
        }
    }
    return true;
}

static bool is_worded(const struct clue *clue)
{
    const struct signature *signature = clue->signature;
    if (signature->rank == RANK_SUCCESS)
        return true;
    if (signature->same_as)
        return signature->same_as == JUDGED_NO_TOOLKIT || *clue->parts[0] || *clue->parts[1];
    g_autofree char *title = wordings_fill_first(signature->titles, clue->named_parts);
    g_autofree char *cause = wordings_fill_first(signature->causes, clue->named_parts);
    g_autofree char *fix = wordings_fill_first(signature->fixes, clue->named_parts);
    return title && cause && fix;
}

enum outcome_of_text {
    NOT_MATCHED,
    MATCHED,
    MATCHED_WITHOUT_WORDS,
};

/* Takes the messages that match out of `untried`. */
static enum outcome_of_text try_text(const struct signature *signature, const char *text,
                                     GPtrArray *untried)
{
    enum outcome_of_text outcome = NOT_MATCHED;
    struct log log;
    log_read_text(text, &log);
    FOR_EACH(const struct clue *, clue,
             signature->rank == RANK_SUCCESS ? log.facts : log.symptoms) {
        if (clue->signature != signature)
            continue;
        g_ptr_array_remove(untried, (void *)clue->template);
        outcome = MAX(outcome, is_worded(clue) ? MATCHED : MATCHED_WITHOUT_WORDS);
    }
    log_deinit(&log);
    return outcome;
}

/* A misspelt part would only make its line go missing from every report. */
static const struct wording *find_unfillable(const struct signature *signature)
{
    g_autoptr(GHashTable) parts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) templates = signature_templates(signature);
    FOR_EACH(const struct template *, template, templates) {
        FOR_EACH(char *, name, template->part_names)
            g_hash_table_add(parts, name);
    }
    const GPtrArray *lists[] = {signature->titles, signature->causes, signature->fixes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        FOR_EACH(const struct wording *, wording, lists[i]) {
            g_autofree char *filled = wording_fill(wording, parts, NULL);
            if (!filled)
                return wording;
        }
    }
    return NULL;
}

bool signature_passes_trial(const struct signature *signature, GError **error)
{
    const struct wording *unfillable = find_unfillable(signature);
    if (unfillable) {
        FAIL_AT(unfillable->line, "this text uses a {part} that no template of the stanza defines");
        return false;
    }
    g_autoptr(GPtrArray) untried = g_ptr_array_new();
    g_ptr_array_extend(untried, signature->messages, NULL, NULL);
    FOR_EACH(const struct wording *, example, signature->examples) {
        enum outcome_of_text outcome = try_text(signature, example->text, untried);
        if (outcome != MATCHED) {
            FAIL_AT(example->line, "%s",
                    outcome == NOT_MATCHED
                        ? "the stanza does not match this example"
                        : "this example lacks a {part} for every title, every cause or every fix");
            return false;
        }
    }
    if (untried->len) {
        FAIL_AT(((const struct template *)untried->pdata[0])->line,
                "no example matches this message");
        return false;
    }
    FOR_EACH(const struct wording *, near_miss, signature->near_misses) {
        if (try_text(signature, near_miss->text, untried) != NOT_MATCHED) {
            FAIL_AT(near_miss->line, "the stanza matches this near miss");
            return false;
        }
    }
    return true;
}

#include "rules/causes/messages.h"

#include <inttypes.h>

#include "common/hash.h"
#include "log/reader.h"
#include "support/lists.h"
#include "support/text.h"

bool signature_clue_outranks(const struct clue *clue, const struct clue *other)
{
    const struct signature *own = clue->signature;
    const struct signature *rival = other->signature;
    if (signature_overrules(own) != signature_overrules(rival))
        return signature_overrules(own);
    if (own->rank != rival->rank)
        return own->rank < rival->rank;
    if (own->conditions->len != rival->conditions->len)
        return own->conditions->len > rival->conditions->len;
    if (own->rule == rival->rule &&
        g_hash_table_size(clue->named_parts) != g_hash_table_size(other->named_parts))
        return g_hash_table_size(clue->named_parts) > g_hash_table_size(other->named_parts);
    if (clue->template->text_length != other->template->text_length)
        return clue->template->text_length > other->template->text_length;
    return clue->order < other->order;
}

static void add_facts(struct finding *finding, GHashTable *parts)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(parts), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next) {
        /* That one is the log's line. */
        if (!g_str_equal(name->data, "line"))
            finding_add_text(finding, name->data, g_hash_table_lookup(parts, name->data));
    }
}

/* Stanzas of one rule differ in their cause. This is a digest, since a wording is long, and may be
 * changed by the masking of secrets when it is stored. */
static const char *variant_of(const struct signature *signature)
{
    const struct wording *cause = signature->causes->pdata[signature->causes->len - 1];
    g_autofree char *digest = g_strdup_printf("%" PRIx64, hash_text(HASH_START, cause->text));
    return g_intern_string(digest);
}

struct finding *finding_for_signature(const struct clue *clue)
{
    static const enum severity severities[] = {[SIGNATURE_ERROR] = SEVERITY_ERROR,
                                               [SIGNATURE_WARNING] = SEVERITY_WARNING,
                                               [SIGNATURE_NOTE] = SEVERITY_NOTE};
    const struct signature *signature = clue->signature;
    g_autofree char *title = wordings_fill_first(signature->titles, clue->named_parts);
    g_autofree char *cause = wordings_fill_first(signature->causes, clue->named_parts);
    struct finding *finding = finding_create(
        rule_named(signature->rule), severities[signature->severity], "%s", title ?: clue->excerpt);
    finding->confidence = signature->rank == RANK_SPECIFIC ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY;
    finding->blame = signature->blame;
    finding->variant = variant_of(signature);
    if (cause)
        finding_add_evidence(finding, "cause", "%s", cause);
    FOR_EACH(const struct wording *, wording, signature->fixes) {
        g_autofree char *fix = wording_fill(wording, clue->named_parts, text_shell_word);
        /* The one that it was an alternative to may have been left out. */
        bool is_stray_or = fix && !finding->fixes->len && text_matches(fix, "^or,? ", 0);
        if (fix)
            finding_add_fix(finding, "%s", is_stray_or ? strchr(fix, ' ') + 1 : fix);
    }
    add_facts(finding, clue->named_parts);
    return finding;
}

struct finding *finding_for_message(const char *message, enum signature_rank worst_rank,
                                    enum severity severity)
{
    if (!*message)
        return NULL;
    struct log log;
    const struct clue *best = NULL;
    log_read_text(message, &log);
    FOR_EACH(const struct clue *, clue, log.symptoms) {
        if (clue->kind == CLUE_SIGNATURE && (!best || signature_clue_outranks(clue, best)))
            best = clue;
    }
    struct finding *finding = NULL;
    if (best && best->signature->rank <= worst_rank &&
        best->signature->severity == SIGNATURE_ERROR) {
        finding = finding_for_signature(best);
        finding->severity = severity;
        /* A product says one thing several times, with and without its details. */
        finding->identity = g_strdup(best->signature->rule);
    }
    log_deinit(&log);
    return finding;
}

struct finding *tensorrt_error_create(void)
{
    struct finding *finding =
        finding_create(&rule_tensorrt_error, SEVERITY_ERROR, "TensorRT logged an error");
    finding_add_fix(finding,
                    "fix the problem in this first message; later messages usually follow from it");
    return finding;
}

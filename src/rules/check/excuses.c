#include "rules/check/excuses.h"

#include "baseline/signature.h"
#include "support/lists.h"
#include "support/text.h"

#define MAX_UNUSED_NAMED 20

void excuse_findings(const struct baseline *baseline, enum entry_kind kind, GPtrArray *findings)
{
    FOR_EACH(struct finding *, finding, findings) {
        struct entry *signature = finding_signature(finding);
        FOR_EACH(struct entry *, entry, baseline->entries) {
            if (entry->kind != kind ||
                !(entry_knows(entry, signature) || entry_suppresses(entry, finding)))
                continue;
            entry->was_used = true;
            g_autofree char *reason = g_strdup_printf(
                "%s (%s)", entry->reason ?: "the baseline has it", entry->place ?: "now");
            if (!finding->excuse)
                finding_excuse(finding, entry->reason ? "suppressed" : "known", reason);
        }
        entry_destroy(signature);
    }
}

void check_unused_entries(const struct baseline *baseline, GPtrArray *findings)
{
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    FOR_EACH(struct entry *, entry, baseline->entries) {
        if (entry->kind > ENTRY_GPU && entry->place && !entry->was_used)
            g_ptr_array_add(unused, entry);
    }
    if (!unused->len)
        return;
    struct finding *finding =
        finding_create(&rule_unused_entry, SEVERITY_NOTE,
                       "%u line%s of the baseline or the suppressions matched nothing in this run",
                       unused->len, text_plural(unused->len));
    for (guint i = 0; i < MIN(unused->len, MAX_UNUSED_NAMED); i++) {
        const struct entry *entry = unused->pdata[i];
        g_autofree char *text = entry_text(entry);
        finding_add_evidence(finding, "unused", "%s: %s", entry->place, text);
    }
    if (unused->len > MAX_UNUSED_NAMED)
        finding_add_evidence(finding, "unused", "and %u more", unused->len - MAX_UNUSED_NAMED);
    finding_add_fix(finding, "if all the tests ran, remove %s",
                    unused->len == 1 ? "this line" : "these lines");
    g_ptr_array_add(findings, finding);
}

void suppress_findings(const struct baseline *baseline, const struct baseline *suppressions,
                       GPtrArray *findings)
{
    excuse_findings(baseline, ENTRY_SUPPRESS, findings);
    excuse_findings(suppressions, ENTRY_SUPPRESS, findings);
}

#include "render/runs_section.h"

#include "model/ending.h"
#include "render/report.h"
#include "render/report_json.h"
#include "support/text.h"

#define MAX_RULES_NAMED 3
#define MAX_COMMAND_LENGTH 80

static const char *verdict_of(const struct report *report)
{
    for (int severity = SEVERITY_ERROR; severity > SEVERITY_NOTE; severity--) {
        if (findings_count(report->findings, severity))
            return severity_name(severity);
    }
    if (run_leader(report->run)->outcome == OUTCOME_FAILED)
        return "failed";
    FOR_EACH(const struct gap *, gap, report->coverage->gaps) {
        if (gap->hides_failures)
            return "partly-blind";
    }
    return "clean";
}

/* Those of the worst findings, each once. */
static json_t *rules_of(const GPtrArray *findings, const char *verdict)
{
    json_t *rules = json_array();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(const struct finding *, finding, findings) {
        if (g_str_equal(severity_name(finding->severity), verdict) &&
            g_hash_table_add(seen, (void *)finding->rule->name))
            json_array_append_new(rules, json_string(finding->rule->name));
    }
    return rules;
}

json_t *run_summary(const struct report *report, const char *name)
{
    json_t *summary = run_json(report->run);
    const char *verdict = verdict_of(report);
    g_autofree char *ending = process_describe_ending(run_leader(report->run));
    if (name)
        json_object_set_new(summary, "name", json_text(name));
    json_object_update_new(summary,
                           json_pack("{s:s, s:s, s:o}", "ending", ending, "verdict", verdict,
                                     "rules", rules_of(report->findings, verdict)));
    return summary;
}

static const char *member(const json_t *summary, const char *key)
{
    return json_string_value(json_object_get(summary, key));
}

static char *describe_verdict(const json_t *summary)
{
    const json_t *rules = json_object_get(summary, "rules");
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(rules) && i <= MAX_RULES_NAMED; i++)
        text_append_item(names, ",", "%s",
                         i < MAX_RULES_NAMED ? json_string_value(json_array_get(rules, i)) : "...");
    return names->len ? g_strdup_printf("%s[%s]", member(summary, "verdict"), names->str)
                      : g_strdup(member(summary, "verdict"));
}

static char **cells_of(const json_t *summary)
{
    g_autofree char *verdict = describe_verdict(summary);
    g_autofree char *command = text_shorten(member(summary, "command"), MAX_COMMAND_LENGTH);
    const char *cells[] = {member(summary, "started"), verdict, member(summary, "ending"),
                           member(summary, "name"),    command, NULL};
    return g_strdupv((char **)cells);
}

void section_add_runs(struct section *section, const json_t *summaries)
{
    static const char *const heading[] = {"STARTED", "VERDICT", "ENDING", "RUN", "COMMAND", NULL};
    int widths[G_N_ELEMENTS(heading)] = {0};
    g_autoptr(GPtrArray) rows = LIST_OWNING(g_strfreev);
    g_ptr_array_add(rows, g_strdupv((char **)heading));
    for (size_t i = 0; i < json_array_size(summaries); i++)
        g_ptr_array_add(rows, cells_of(json_array_get(summaries, i)));
    FOR_EACH(char **, row, rows) {
        for (size_t i = 0; row[i]; i++)
            widths[i] = MAX(widths[i], (int)strlen(row[i]));
    }
    FOR_EACH(char **, row, rows)
        section_print(section, "%-*s  %-*s  %-*s  %-*s  %s", widths[0], row[0], widths[1], row[1],
                      widths[2], row[2], widths[3], row[3], row[4]);
}

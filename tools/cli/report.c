#include "assessment.h"
#include "command.h"
#include "known.h"
#include "model/scopes.h"
#include "report_output.h"
#include "rules/check.h"
#include "support/lists.h"
#include "support/text.h"

static bool has_scope(const struct run *run, const char *name)
{
    FOR_EACH(const struct process *, process, run->processes) {
        FOR_EACH(const struct scope *, scope, process->scopes) {
            if (g_str_equal(scope->name, name))
                return true;
        }
    }
    return false;
}

/* A time in ISO 8601, by default in UTC; a date; or an age such as 90s, 10m, 2h or 7d. */
static bool parse_since(const char *text, double *since)
{
    static const char units[] = "smhd";
    static const double seconds[] = {1, 60, 3600, 86400};
    if (g_regex_match_simple("^\\d{1,9}(\\.\\d+)?[smhd]$", text,
                             G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0)) {
        char *unit = NULL;
        double age = g_ascii_strtod(text, &unit);
        *since = (double)g_get_real_time() / 1e6 - age * seconds[strchr(units, *unit) - units];
        return true;
    }
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autofree char *whole =
        g_strconcat(text, strlen(text) == strlen("2026-01-02") ? "T00:00:00" : "", NULL);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(whole, utc);
    if (time)
        *since = (double)g_date_time_to_unix(time) + g_date_time_get_microsecond(time) / 1e6;
    return time != NULL;
}

static void leave_out_earlier(struct assessment *assessment, double since)
{
    GPtrArray *findings = assessment->findings;
    guint before = findings->len;
    for (guint i = findings->len; i-- > 0;) {
        if (((const struct finding *)findings->pdata[i])->last_time < since)
            g_ptr_array_remove_index(findings, i);
    }
    if (before > findings->len)
        section_print(&assessment->section, "--since leaves out %u earlier finding%s.",
                      before - findings->len, text_plural(before - findings->len));
}

static int print(const struct run *run, const struct known *known, const char *scope, double since)
{
    struct report_output output;
    struct assessment assessment;
    if (scope && !has_scope(run, scope))
        return complain("no trace of the scope \"%s\"", scope);
    if (!report_output_init(&output, stdout))
        return EXIT_TROUBLE;
    assessment_init(&assessment, run, scope);
    leave_out_earlier(&assessment, since);
    known_suppress(known, assessment.findings);
    excuse_findings(&known->baseline, ENTRY_FINDING, assessment.findings);
    findings_sort(assessment.findings);
    int status = report_output_print(&output, &assessment.report);
    assessment_deinit(&assessment);
    return status;
}

int command_report(int count, char **arguments)
{
    g_autofree char *pid = NULL;
    g_autofree char *scope = NULL;
    g_autofree char *since_text = NULL;
    double since = 0;
    const GOptionEntry entries[] = {
        {"output-file", 'o', G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &report_output_path, NULL,
         NULL},
        {"pid", 0, 0, G_OPTION_ARG_FILENAME, &pid,
         "Take this process, which may be running, and those that it started", "PID"},
        {"scope", 0, 0, G_OPTION_ARG_FILENAME, &scope, "Only the findings in this scope", "NAME"},
        {"since", 0, 0, G_OPTION_ARG_FILENAME, &since_text,
         "Only what last happened since then, as in 2h or 2026-01-02T03:04:05Z", "TIME"},
        {0},
    };
    const struct usage usage = {
        .operands = "[TRACE...]",
        .summary =
            "Says what went wrong in a run, and how to fix it. A TRACE is a file, a folder or a "
            "pack;\nthe "
            "default is $CUDATRACE_DIR, or else ./cudatrace-traces.\n"
            "Exits 0 with no error finding, 1 with one, and 2 on bad usage or unreadable input.",
        .entries = {report_option_entries, run_option_entries, entries, known_option_entries},
    };
    char **operands = parse_options(&usage, count, arguments);
    if (!operands)
        return EXIT_TROUBLE;
    g_autofree char *name = scope ? text_clean(scope, -1) : NULL;
    struct selector selector = {.run = chosen_run, .scope = name};
    if (pid && !g_ascii_string_to_unsigned(pid, 10, 1, G_MAXINT, &selector.pid, NULL))
        return complain("--pid must be the id of a process, not \"%s\"", pid);
    if (since_text && !parse_since(since_text, &since))
        return complain("--since must be an age such as 10m, 2h or 7d, or a time such as "
                        "2026-01-02T03:04:05Z; not \"%s\"",
                        since_text);

    struct known known;
    struct run *run = known_init(&known, false) ? load_traces(operands, &selector) : NULL;
    int status = run ? print(run, &known, name, since) : EXIT_TROUBLE;
    run_destroy(run);
    known_deinit(&known);
    return status;
}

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

static int print(const struct run *run, const struct known *known, const char *scope)
{
    struct report_output output;
    struct assessment assessment;
    if (scope && !has_scope(run, scope))
        return complain("no trace of the scope \"%s\"", scope);
    if (!report_output_init(&output, stdout))
        return EXIT_TROUBLE;
    assessment_init(&assessment, run, scope);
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
    const GOptionEntry entries[] = {
        {"pid", 0, 0, G_OPTION_ARG_FILENAME, &pid,
         "Take this process, which may be running, and those that it started", "PID"},
        {"scope", 0, 0, G_OPTION_ARG_FILENAME, &scope, "Only the findings in this scope", "NAME"},
        {0},
    };
    const struct usage usage = {
        .operands = "[TRACE...]",
        .summary =
            "Says what went wrong in a run, and how to fix it. A TRACE is a file or a folder; the\n"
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

    struct known known;
    struct run *run = known_init(&known, false) ? load_traces(operands, &selector) : NULL;
    int status = run ? print(run, &known, name) : EXIT_TROUBLE;
    run_destroy(run);
    known_deinit(&known);
    return status;
}

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "baseline/update.h"
#include "cli/commands/commands.h"
#include "cli/launch/launch.h"
#include "cli/report/assessment.h"
#include "cli/report/known.h"
#include "cli/report/report_output.h"
#include "common/variables.h"
#include "rules/check/excuses.h"
#include "rules/check/gate.h"
#include "rules/check/regressions.h"
#include "support/lists.h"
#include "support/text.h"

struct check {
    struct launch launch;
    struct known known;
    struct report_output output;
    struct check_demands demands;
    bool updates;
    struct entry *limits; /* from --budget NAME=N */
    unsigned measured;    /* from --budget NAME, as bits */
};

static bool take_budgets(struct check *check, char **options)
{
    g_autofree char *joined = options ? g_strjoinv(",", options) : NULL;
    g_auto(GStrv) words = g_strsplit(joined ?: "", ",", -1);
    g_autoptr(GError) error = NULL;
    for (char **word = words; *word && !error; word++) {
        if (metric_from_name(*word) >= 0)
            check->measured |= 1U << metric_from_name(*word);
        else if (!entry_parse_limit(check->limits, *word, &error))
            complain("--budget: %s", error->message);
    }
    return !error;
}

static unsigned metrics_of_baseline(const struct check *check)
{
    unsigned metrics = 0;
    FOR_EACH(const struct entry *, entry, check->known.baseline.entries)
        metrics |= entry->metrics;
    return metrics;
}

static bool has_what_it_needs(const struct check *check)
{
    unsigned unlimited = check->updates ? 0 : check->measured & ~metrics_of_baseline(check);
    if (check->updates && !check->known.baseline_path)
        complain("--update needs --baseline FILE, to know which file to write");
    else if (unlimited)
        complain("--budget %s has no limit: add =N, or record one with --baseline FILE --update",
                 metric_name(g_bit_nth_lsf(unlimited, -1)));
    else
        return true;
    return false;
}

static void set_variable(struct check *check, const char *name, const char *value)
{
    g_ptr_array_add(check->launch.recording.settings, g_strconcat(name, "=", value, NULL));
}

static void set_path(struct check *check, const char *name, const char *path)
{
    g_autofree char *absolute = path ? g_canonicalize_filename(path, NULL) : NULL;
    set_variable(check, name, absolute);
}

/* All are set, since a check may run inside another. */
static void set_variables(struct check *check)
{
    unsigned metrics = check->measured | check->limits->metrics | metrics_of_baseline(check);
    g_autoptr(GString) names = g_string_new(NULL);
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        if (metrics & 1U << metric)
            text_append_item(names, ",", "%s", metric_name(metric));
    }
    set_variable(check, VARIABLE_USAGE, names->str);
    set_variable(check, VARIABLE_CHECK, check->updates ? "update" : "judge");
    set_variable(check, VARIABLE_UPDATE, NULL);
    set_path(check, VARIABLE_BASELINE, check->known.baseline_path);
    set_path(check, VARIABLE_SUPPRESSIONS, check->known.suppressions_path);
}

static void judge(struct check *check, const struct run *run, struct assessment *assessment)
{
    struct baseline *baseline = &check->known.baseline;
    const struct gate gate = {baseline, &check->known.suppressions, check->limits, check->demands};
    suppress_findings(baseline, gate.suppressions, assessment->findings);
    if (check->updates)
        baseline_update(baseline, run, &assessment->survey, assessment->findings, check->measured);

    g_autoptr(GPtrArray) libraries = run_libraries(run, assessment->survey.installed);
    FOR_EACH(struct used_library *, library, libraries) {
        if (library_has_changed(library, baseline))
            library->first_scope = library_first_scope(run, library);
    }
    gate_judge(&gate, run, &assessment->coverage, libraries, assessment->findings);
}

/* A CI log needs the text too. */
static int print(struct check *check, const struct report *report)
{
    if (check->output.file != stderr && check->output.file != stdout)
        render_text(report, &(struct render_options){0}, stderr);
    return report_output_print(&check->output, report);
}

static void say(const struct check *check, const char *text, const char *subject)
{
    if (!report_output_fills_errors(&check->output))
        complain("%s%s", text, subject);
}

static int write_baseline(const struct check *check, bool has_passed)
{
    g_autoptr(GError) error = NULL;
    const char *path = check->known.baseline_path;
    if (has_passed && !baseline_write(&check->known.baseline, path, &error))
        return complain("cannot write the baseline: %s", error->message);
    say(check,
        has_passed ? "wrote "
                   : "the baseline was not written, because the check fails for a reason that a "
                     "baseline cannot accept; fix the errors above, and then update ",
        path);
    return has_passed ? EXIT_CLEAN : EXIT_FINDINGS;
}

static int conclude(struct check *check, const struct run *run)
{
    const struct recording *recording = &check->launch.recording;
    struct assessment assessment;
    assessment_init(&assessment, run, NULL);
    judge(check, run, &assessment);
    int status = print(check, &assessment.report);
    assessment_store(&assessment, check->launch.file);
    assessment_deinit(&assessment);
    if (check->updates && status != EXIT_TROUBLE)
        status = write_baseline(check, status == EXIT_CLEAN);
    if (status == EXIT_CLEAN && (!recording->is_folder_chosen || recording->deletes_clean))
        launch_delete_traces(&check->launch, run);
    if (status == EXIT_FINDINGS)
        say(check, "the check failed; its traces are in ", recording->folder);
    return status;
}

static int fail_without_trace(struct check *check, const GError *error)
{
    g_autoptr(GPtrArray) findings = LIST_OWNING(finding_destroy);
    struct section section;
    section_init(&section);
    g_ptr_array_add(findings, finding_for_no_trace(error->message));
    int status = print(check, &(struct report){.findings = findings, .section = &section});
    section_deinit(&section);
    return status;
}

static int run_check(struct check *check)
{
    g_autoptr(GError) error = NULL;
    set_variables(check);
    if (!report_output_fills_errors(&check->output))
        recording_announce(&check->launch.recording);
    if (!launch_open_trace(&check->launch, false, &error))
        return fail_without_trace(check, error);
    struct run *run = launch_command(&check->launch) == 0 ? launch_load_run(&check->launch) : NULL;
    int status = run ? conclude(check, run) : EXIT_TROUBLE;
    run_destroy(run);
    /* A script that is interrupted must stop, and not go on to its next check. */
    bool was_interrupted =
        WIFSIGNALED(check->launch.status) && WTERMSIG(check->launch.status) == SIGINT;
    return was_interrupted ? imitate_ending(check->launch.status) : status;
}

int command_check(int count, char **arguments)
{
    gboolean updates = FALSE;
    gboolean requires_gpu = FALSE;
    gboolean allows_partial = FALSE;
    g_auto(GStrv) budgets = NULL;
    const GOptionEntry entries[] = {
        {FLAG_OPTION("update", 0, &updates)},
        {FLAG_OPTION("require-gpu", 0, &requires_gpu)},
        {FLAG_OPTION("allow-partial", 0, &allows_partial)},
        {LIST_OPTION("budget", 0, &budgets)},
        {0},
    };
    const struct usage usage = {
        .takes_signatures = true,
        .entries = {known_option_entries, entries, recording_option_entries, launch_option_entries,
                    report_option_entries},
        .stops_at_operand = true,
    };
    char **command = parse_options(&usage, count, arguments);
    protect_inputs(command);
    if (!command)
        return EXIT_TROUBLE;
    if (!*command)
        return complain("check needs a command, as in: cudatrace check -- ./tests");

    struct check check = {.demands = {requires_gpu, allows_partial},
                          .limits = entry_create(ENTRY_BUDGET, NULL)};
    bool is_asked = variable_number(VARIABLE_UPDATE, g_getenv(VARIABLE_UPDATE), false);
    bool is_ready = known_init(&check.known, updates || is_asked);
    check.updates = updates || (is_asked && check.known.baseline_path);
    is_ready &= launch_init(&check.launch);
    int status = is_ready && take_budgets(&check, budgets) && has_what_it_needs(&check) &&
                         report_output_init(&check.output, stderr) &&
                         launch_prepare(&check.launch, command)
                     ? run_check(&check)
                     : EXIT_TROUBLE;
    launch_deinit(&check.launch);
    known_deinit(&check.known);
    entry_destroy(check.limits);
    return status;
}

#include "cli/base/since_option.h"
#include "cli/commands/commands.h"
#include "cli/report/assessment.h"
#include "cli/report/follow.h"
#include "cli/report/history.h"
#include "cli/report/known.h"
#include "cli/report/report_output.h"
#include "model/scopes.h"
#include "rules/causes/core_findings.h"
#include "support/lists.h"
#include "support/text.h"
#include "system/elf_file.h"
#include "system/gpu_core.h"

struct request {
    struct known known;
    const char *scope; /* or NULL */
    double since;
    unsigned left_out; /* findings from before then */
    bool has_met_scope;
};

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

static void assess(struct assessment *assessment, const struct run *run, struct request *request)
{
    request->has_met_scope |= request->scope && has_scope(run, request->scope);
    assessment_init(assessment, run, request->scope);
    GPtrArray *findings = assessment->findings;
    for (guint i = findings->len; i-- > 0;) {
        if (((const struct finding *)findings->pdata[i])->last_time >= request->since)
            continue;
        g_ptr_array_remove_index(findings, i);
        request->left_out++;
    }
    known_excuse(&request->known, findings);
}

static int print(struct assessment *assessment, const struct request *request)
{
    struct report_output output;
    if (request->scope && !request->has_met_scope)
        return complain("no trace of the scope \"%s\"; give the whole name of a test or other "
                        "scope of this run",
                        request->scope);
    if (!report_output_init(&output, stdout))
        return EXIT_TROUBLE;
    if (request->left_out)
        section_print(&assessment->section, "--since leaves out %u earlier finding%s.",
                      request->left_out, text_plural(request->left_out));
    findings_sort(assessment->findings);
    return report_output_print(&output, &assessment->report);
}

static int report_on_one(char **operands, const struct selector *selector, struct request *request)
{
    struct run *run = load_traces(operands, selector);
    if (!run)
        return EXIT_TROUBLE;
    struct assessment assessment;
    assess(&assessment, run, request);
    int status = print(&assessment, request);
    assessment_deinit(&assessment);
    run_destroy(run);
    return status;
}

/* False after a complaint. */
static bool add_earlier_runs(struct history *history, struct assessment *latest,
                             const GPtrArray *selections, struct request *request)
{
    for (guint i = selections->len - 1; i-- > 0;) {
        const struct selection *selection = selections->pdata[i];
        struct run *run = load_selection(selection);
        if (!run)
            return false;
        if (!run_reaches(run, request->since)) {
            run_destroy(run);
            continue;
        }
        struct assessment *earlier = g_new(struct assessment, 1);
        assess(earlier, run, request);
        history_add(history, latest, run, earlier, selection->name);
    }
    history_finish(history, latest);
    return true;
}

static int report_on_all(char **operands, struct request *request)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) selections = selections_since(operands, request->since, &error);
    if (!selections)
        return complain_of_selection(operands, error);
    const struct selection *selection = list_last(selections);
    struct run *run = load_selection(selection);
    if (!run)
        return EXIT_TROUBLE;
    struct assessment latest;
    struct history history;
    assess(&latest, run, request);
    history_init(&history, &latest, selection->name);
    int status = add_earlier_runs(&history, &latest, selections, request) ? print(&latest, request)
                                                                          : EXIT_TROUBLE;
    assessment_deinit(&latest);
    history_deinit(&history);
    run_destroy(run);
    return status;
}

static int report_on_core(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(field_list) core = gpu_core_read(path, &error);
    if (!core)
        return complain("%s", error->message);
    struct report_output output;
    int status = EXIT_TROUBLE;
    if (report_output_init(&output, stdout)) {
        g_autoptr(GPtrArray) findings = LIST_OWNING(finding_destroy);
        g_ptr_array_add(findings, core_finding(core));
        struct section section;
        section_init(&section);
        status = report_output_print(&output,
                                     &(struct report){.findings = findings, .section = &section});
        section_deinit(&section);
    }
    return status;
}

int command_report(int count, char **arguments)
{
    g_autofree char *pid = NULL;
    g_autofree char *scope = NULL;
    gboolean follows = FALSE;
    const GOptionEntry entries[] = {
        {TEXT_OPTION("output-file", 'o', &report_output_path), .flags = G_OPTION_FLAG_HIDDEN},
        {TEXT_OPTION("pid", 0, &pid)},
        {TEXT_OPTION("scope", 0, &scope)},
        {FLAG_OPTION("follow", 0, &follows)},
        {0},
    };
    const struct usage usage = {
        .takes_signatures = true,
        .entries = {report_option_entries, run_option_entries, entries, since_option_entries,
                    known_option_entries},
    };
    char **operands = parse_options(&usage, count, arguments);
    g_autofree char *name = scope ? text_clean_name(scope, strlen(scope)) : NULL;
    struct request request = {.scope = name};
    struct selector selector = {.run = chosen_run, .scope = name};
    if (!operands || !since_time(&request.since))
        return EXIT_TROUBLE;
    if (pid && !g_ascii_string_to_unsigned(pid, 10, 1, G_MAXINT, &selector.pid, NULL))
        return complain("--pid must be the id of a process, not \"%s\"", pid);
    if (follows && (chosen_run || pid || scope))
        return complain("--follow watches every run, so it takes no --run, --pid or --scope");

    if (!follows && *operands && !operands[1] && file_is_elf(*operands))
        return report_on_core(*operands);
    int status;
    if (!known_init(&request.known, false))
        status = EXIT_TROUBLE;
    else if (follows)
        status = follow_folders(operands, &request.known, request.since);
    else if (since_is_given() && !chosen_run && !pid)
        status = report_on_all(operands, &request);
    else
        status = report_on_one(operands, &selector, &request);
    known_deinit(&request.known);
    return status;
}

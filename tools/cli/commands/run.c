#include <signal.h>
#include <sys/wait.h>

#include "cli/base/exit_code_option.h"
#include "cli/commands/commands.h"
#include "cli/launch/launch.h"
#include "cli/launch/relay.h"
#include "cli/report/assessment.h"
#include "cli/report/log_report.h"
#include "cli/report/report_output.h"
#include "finding/stored.h"
#include "support/lists.h"

/* A trace knows more than what the program printed. */
static void add_output_findings(const struct log *log, struct launcher_file *file,
                                GPtrArray *findings)
{
    g_autoptr(GPtrArray) found = LIST_OWNING(finding_destroy);
    if (findings_count(findings, SEVERITY_ERROR))
        return;
    add_log_findings(log, LOG_FROM_HERE, true, found);
    FOR_EACH(const struct finding *, finding, found)
        output_finding_store(finding, file);
    for (guint i = 0; found->len; i++)
        g_ptr_array_insert(findings, (int)i, g_ptr_array_steal_index(found, 0));
}

/* Whoever pressed Ctrl-C does not want the job to be queued again. */
static bool has_failed(const struct launch *launch)
{
    bool is_interrupted = WIFSIGNALED(launch->status) && WTERMSIG(launch->status) == SIGINT;
    return launch->child.killed->len || (launch->status != 0 && !is_interrupted);
}

/* Returns the status that --exit-code gives the findings, or 0. */
static int report(const struct launch *launch, const struct log *log,
                  const struct exit_codes *codes, struct report_output *output)
{
    struct run *run = launch_load_run(launch);
    if (!run)
        return 0;
    struct assessment assessment;
    assessment_init(&assessment, run, NULL);
    if (log && launch->status != 0)
        add_output_findings(log, launch->file, assessment.findings);
    report_output_print(output, &assessment.report);
    assessment_store(&assessment, launch->file);
    if (launch->recording.deletes_clean && launch->status == 0 &&
        !findings_count(assessment.findings, SEVERITY_ERROR))
        launch_delete_traces(launch, run);
    int code = exit_code_for(codes, assessment.findings);
    assessment_deinit(&assessment);
    run_destroy(run);
    return code;
}

static int record_and_report(struct launch *launch, bool reads_output,
                             const struct exit_codes *codes, struct report_output *output)
{
    g_autoptr(GError) error = NULL;
    if (!report_output_fills_errors(output))
        recording_announce(&launch->recording);
    if (!launch_open_trace(launch, true, &error))
        complain("%s; the command runs untraced", error->message);
    struct log log;
    struct relay *relay = launch->file && reads_output ? relay_create() : NULL;
    launch->child.relay = relay;
    int failure = launch_command(launch);
    bool has_log = relay != NULL;
    int lost = has_log ? relay_finish(relay, &log) : 0;
    int code = !failure && launch->file ? report(launch, has_log ? &log : NULL, codes, output) : 0;
    if (has_log)
        log_deinit(&log);
    if (lost)
        complain("the command's output could not be written: %s", g_strerror(lost));
    if (failure || (lost && launch->status == 0))
        return failure ?: EXIT_OWN_FAILURE;
    if (code && has_failed(launch))
        return code;
    return launch->child.killed->len ? EXIT_TIMED_OUT : imitate_ending(launch->status);
}

int command_run(int count, char **arguments)
{
    gboolean reads_output = FALSE;
    gboolean ignores_output = FALSE;
    const GOptionEntry entries[] = {
        {FLAG_OPTION("read-output", 0, &reads_output)},
        {FLAG_OPTION("no-read-output", 0, &ignores_output)},
        {0},
    };
    const struct usage usage = {
        .takes_signatures = true,
        .entries = {recording_option_entries, launch_option_entries, entries,
                    exit_code_option_entries, report_option_entries},
        .stops_at_operand = true,
    };
    char **command = parse_options(&usage, count, arguments);
    protect_inputs(command);
    if (command && !*command)
        complain("run needs a command, as in: cudatrace run -- ./app");
    struct exit_codes codes;
    if (!command || !*command || !exit_codes_init(&codes))
        return EXIT_OWN_FAILURE;

    struct launch launch;
    struct report_output output;
    bool should_read = !ignores_output && (reads_output || is_build_command(command));
    bool is_ready = launch_init(&launch) && report_output_init(&output, stderr) &&
                    launch_prepare(&launch, command);
    int status =
        is_ready ? record_and_report(&launch, should_read, &codes, &output) : EXIT_OWN_FAILURE;
    launch_deinit(&launch);
    return status;
}

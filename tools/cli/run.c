#include "assessment.h"
#include "command.h"
#include "launch.h"
#include "report_output.h"
#include "trace/variables.h"

static void report(const struct launch *launch, struct report_output *output)
{
    struct run *run = launch_load_run(launch);
    if (!run)
        return;
    struct assessment assessment;
    assessment_init(&assessment, run);
    report_output_print(output, &assessment.report);
    assessment_store(&assessment, launch->file);
    assessment_deinit(&assessment);
    run_destroy(run);
}

static int record_and_report(struct launch *launch, char **command, struct report_output *output)
{
    g_autoptr(GError) error = NULL;
    if (!launch_open_trace(launch, g_getenv(VARIABLE_RUN), &error))
        complain("%s; the command runs untraced", error->message);
    int failure = launch_command(launch, command);
    if (failure)
        return failure;
    if (launch->file)
        report(launch, output);
    return launch->child.killed->len ? EXIT_TIMED_OUT : child_imitate_ending(launch->status);
}

int command_run(int count, char **arguments)
{
    const struct usage usage = {
        .operands = "-- COMMAND [ARGUMENT...]",
        .summary = "Records a command and its children, then reports on standard error.\n"
                   "Exits as the command did; or 124 at the time limit, 125 on its own failure, "
                   "126 if the\n"
                   "command cannot be executed, and 127 if it is not found.",
        .entries = {recording_option_entries, launch_option_entries, report_option_entries},
        .stops_at_operand = true,
    };
    char **command = parse_options(&usage, count, arguments);
    if (command && !*command)
        complain("run needs a command, as in: cudatrace run -- ./app");
    if (!command || !*command)
        return EXIT_OWN_FAILURE;

    struct launch launch;
    struct report_output output;
    int status = launch_init(&launch) && report_output_init(&output, stderr)
                     ? record_and_report(&launch, command, &output)
                     : EXIT_OWN_FAILURE;
    launch_deinit(&launch);
    return status;
}

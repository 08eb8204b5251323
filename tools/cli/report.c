#include "report_output.h"

int command_report(int count, char **arguments)
{
    const struct usage usage = {
        .operands = "[TRACE...]",
        .summary =
            "Says what went wrong in a run, and how to fix it. A TRACE is a file or a folder; the\n"
            "default is $CUDATRACE_DIR, or else ./cudatrace-traces.\n"
            "Exits 0 with no error finding, 1 with one, and 2 on bad usage or unreadable input.",
        .entries = {report_option_entries, run_option_entries},
    };
    char **operands = parse_options(&usage, count, arguments);
    struct run *run = operands ? load_traces(operands, chosen_run) : NULL;
    struct report_output output;
    int status = run && report_output_init(&output, stdout) ? report_output_run(&output, run, NULL)
                                                            : EXIT_TROUBLE;
    run_destroy(run);
    return status;
}

#include "report_output.h"

int command_report(int count, char **arguments)
{
    g_autofree char *run_name = NULL;
    const GOptionEntry entries[] = {
        {"run", 0, 0, G_OPTION_ARG_FILENAME, &run_name,
         "Take this run from a folder, not the latest", "NAME"},
        {0},
    };
    const struct usage usage = {
        .operands = "[TRACE...]",
        .summary =
            "Says what went wrong in a run, and how to fix it. A TRACE is a file or a folder; the\n"
            "default is $CUDATRACE_DIR, or else ./cudatrace-traces.\n"
            "Exits 0 with no error finding, 1 with one, and 2 on bad usage or unreadable input.",
        .entries = {report_option_entries, entries},
    };
    char **operands = parse_options(&usage, count, arguments);
    struct run *run = operands ? load_traces(operands, run_name) : NULL;
    struct report_output output;
    int status = run && report_output_init(&output, stdout) ? report_output_run(&output, run, NULL)
                                                            : EXIT_TROUBLE;
    run_destroy(run);
    return status;
}

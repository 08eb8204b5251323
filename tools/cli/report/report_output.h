/* The options of every command that gives findings, and the printing that they steer. */
#pragma once

#include "cli/base/command.h"
#include "render/report.h"

extern const GOptionEntry report_option_entries[];

/* The value of --output, for a command where -o is free to mean the same. */
extern char *report_output_path;

struct report_output {
    renderer *render;
    struct render_options options;
    FILE *file;
    bool replaces_stdout; /* so the command prints nothing else */
};

/* Checks the options and opens the output, which is `standard` unless they name a file. False
 * after a complaint. */
bool report_output_init(struct report_output *output, FILE *standard);

/* The same for --follow, which has one format. */
bool report_output_init_for_lines(struct report_output *output);

/* Whether other lines on standard error would spoil the report. */
bool report_output_fills_errors(const struct report_output *output);

/* Whether -v was given. */
bool report_is_verbose(void);

/* Whether the chosen format shows more than findings. */
bool report_format_has_sections(void);

/* Prints the report and closes the output. Returns the exit status. */
int report_output_print(struct report_output *output, const struct report *report);

#include "cli/report/report_output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define NARROWEST_WRAP 40

static const struct {
    const char *name;
    renderer *render;
} formats[] = {{"text", render_text},   {"json", render_json},     {"html", render_html},
               {"junit", render_junit}, {"github", render_github}, {"brief", render_brief}};

static char *format;
static char *color = "auto";
char *report_output_path;
static gboolean shows_stacks;
static gboolean is_verbose;

const GOptionEntry report_option_entries[] = {
    {TEXT_OPTION("format", 0, &format)},        {TEXT_OPTION("output", 0, &report_output_path)},
    {TEXT_OPTION("color", 0, &color)},          {FLAG_OPTION("stacks", 'k', &shows_stacks)},
    {FLAG_OPTION("verbose", 'v', &is_verbose)}, {0},
};

static bool terminal_has_color(void)
{
    const char *no_color = g_getenv("NO_COLOR");
    return !(no_color && *no_color) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

bool report_output_init(struct report_output *output, FILE *standard)
{
    if (!format)
        format = g_str_has_suffix(report_output_path ?: "", ".html") ? "html" : "text";
    *output =
        (struct report_output){.options = {.shows_stacks = shows_stacks, .is_verbose = is_verbose}};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_str_equal(format, formats[i].name))
            output->render = formats[i].render;
    }
    if (!output->render)
        complain("--format must be text, json, html, junit, github or brief, not \"%s\"", format);
    else if (!g_strv_contains((const char *[]){"auto", "always", "never", NULL}, color))
        complain("--color must be auto, always or never, not \"%s\"", color);
    else
        output->file = open_output(report_output_path, standard);
    if (!output->file)
        return false;

    output->replaces_stdout = standard == stdout && output->file != stdout;
    struct winsize size;
    bool is_terminal = isatty(fileno(output->file));
    if (is_terminal && ioctl(fileno(output->file), TIOCGWINSZ, &size) == 0 &&
        size.ws_col >= NARROWEST_WRAP)
        output->options.width = size.ws_col;
    output->options.has_color = g_str_equal(color, "always") ||
                                (g_str_equal(color, "auto") && is_terminal && terminal_has_color());
    return true;
}

bool report_output_init_for_lines(struct report_output *output)
{
    if (format && !g_str_equal(format, "json")) {
        complain("--follow prints lines of JSON, so --format cannot be \"%s\"; leave it out",
                 format);
        return false;
    }
    format = format ?: "json";
    return report_output_init(output, stdout);
}

bool report_output_fills_errors(const struct report_output *output)
{
    return output->file == stderr && output->render != render_text;
}

bool report_is_verbose(void)
{
    return is_verbose;
}

bool report_format_has_sections(void)
{
    return !format || !g_strv_contains((const char *[]){"junit", "github", "brief", NULL}, format);
}

int report_output_print(struct report_output *output, const struct report *report)
{
    g_autofree char *workspace = g_canonicalize_filename(g_getenv("GITHUB_WORKSPACE") ?: ".", NULL);
    struct render_options options = output->options;
    options.workspace = workspace;
    output->render(report, &options, output->file);
    if (!close_output(output->file))
        return EXIT_TROUBLE;
    /* With no word, a status of 1 would look like a failure to write it. */
    if (output->replaces_stdout && isatty(STDERR_FILENO) &&
        g_file_test(report_output_path, G_FILE_TEST_IS_REGULAR))
        complain("wrote the report to %s", report_output_path);
    return findings_count(report->findings, SEVERITY_ERROR) ? EXIT_FINDINGS : EXIT_CLEAN;
}

#include "render/dump.h"

#include "cli/commands/commands.h"
#include "render/dump_summary.h"

/* As in strace, "trace=" may be left out, and a leading "!" selects everything else. */
static bool parse_expression(const char *expression, struct dump_filter *filter)
{
    if (!expression)
        return true;
    const char *list =
        g_str_has_prefix(expression, "trace=") ? expression + strlen("trace=") : expression;
    filter->is_negated = *list == '!';
    if (filter->is_negated)
        list++;
    if (!*list || strchr(list, '=')) {
        complain("-e takes patterns for the names of functions, as in "
                 "'trace=cudaMalloc*,cudaFree'; not \"%s\"",
                 expression);
        return false;
    }
    filter->globs = g_strsplit(g_str_equal(list, "all") ? "*" : list, ",", -1);
    return true;
}

static dumper *choose_dumper(const char *format, bool summarises)
{
    if (!format || g_str_equal(format, "text"))
        return dump_text;
    if (!g_str_equal(format, "jsonl") && !g_str_equal(format, "perfetto"))
        complain("--format must be text, jsonl or perfetto, not \"%s\"", format);
    else if (summarises)
        complain("-c prints a table of text, so it takes no --format; leave out one of the two");
    else
        return g_str_equal(format, "jsonl") ? dump_jsonl : dump_perfetto;
    return NULL;
}

static int print(const struct run *run, dumper *dump, const struct dump_filter *filter,
                 const struct dump_style *style, const char *path)
{
    g_autoptr(GError) error = NULL;
    FILE *output = open_output(path, stdout);
    if (!output)
        return EXIT_TROUBLE;
    if (!style)
        dump_summary(run, filter, output);
    else if (!dump(run, filter, style, output, &error))
        complain("%s", error->message);
    FOR_EACH(const char *, reason, run->skipped)
        complain("%s", reason);
    return close_output(output) && !error ? EXIT_CLEAN : EXIT_TROUBLE;
}

int command_dump(int count, char **arguments)
{
    gboolean summarises = FALSE;
    gboolean only_failures = FALSE;
    gboolean shows_durations = FALSE;
    gboolean shows_stacks = FALSE;
    g_autofree char *expression = NULL;
    g_autofree char *path = NULL;
    g_autofree char *format = NULL;
    const GOptionEntry entries[] = {
        {FLAG_OPTION("summary", 'c', &summarises)},
        {FLAG_OPTION("failed-only", 'Z', &only_failures)},
        {TEXT_OPTION("expression", 'e', &expression)},
        {FLAG_OPTION("durations", 'T', &shows_durations)},
        {FLAG_OPTION("stacks", 'k', &shows_stacks)},
        {TEXT_OPTION("format", 0, &format)},
        {TEXT_OPTION("output", 'o', &path)},
        {0},
    };
    const struct usage usage = {
        .entries = {entries, run_option_entries},
    };
    char **operands = parse_options(&usage, count, arguments);
    struct dump_filter filter = {.only_failures = only_failures};
    struct dump_style style = {shows_durations, shows_stacks};
    dumper *dump = operands ? choose_dumper(format, summarises) : NULL;
    struct run *run = dump && parse_expression(expression, &filter)
                          ? load_traces(operands, &(struct selector){.run = chosen_run})
                          : NULL;
    int status = run ? print(run, dump, &filter, summarises ? NULL : &style, path) : EXIT_TROUBLE;
    run_destroy(run);
    g_strfreev(filter.globs);
    return status;
}

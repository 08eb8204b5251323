#include "cli/base/since_option.h"
#include "cli/commands/commands.h"
#include "cli/report/assessment.h"
#include "render/recurrences_section.h"
#include "render/runs_section.h"

/* False after a complaint. */
static bool add_summary(json_t *summaries, struct recurrences *recurrences,
                        const struct selection *selection, double since)
{
    struct run *run = load_selection(selection);
    if (run && run_reaches(run, since)) {
        struct assessment assessment;
        assessment_init(&assessment, run, NULL);
        json_t *summary = run_summary(&assessment.report, selection->name);
        json_array_append_new(summaries, summary);
        recurrences_add(recurrences, run, json_string_value(json_object_get(summary, "name")),
                        assessment.findings, since);
        assessment_deinit(&assessment);
    }
    run_destroy(run);
    return run != NULL;
}

static void print(json_t *summaries, const struct recurrences *recurrences, bool is_json)
{
    struct section section;
    section_init(&section);
    section_add_runs(&section, summaries);
    section_add_recurrences(&section, recurrences);
    if (is_json) {
        json_auto_t *json = json_pack("{s:i, s:O}", "schema", SCHEMA_VERSION, "runs", summaries);
        json_object_update(json, section.json);
        json_dumpf(json, stdout, JSON_INDENT(2));
        putchar('\n');
    } else {
        fputs(json_array_size(summaries)
                  ? section.text->str
                  : "No run was recorded in that time. Without --since, all runs are listed.\n",
              stdout);
    }
    section_deinit(&section);
}

int command_runs(int count, char **arguments)
{
    g_autofree char *format = NULL;
    const GOptionEntry entries[] = {
        {TEXT_OPTION("format", 0, &format)},
        {0},
    };
    const struct usage usage = {
        .entries = {since_option_entries, entries},
    };
    double since = 0;
    char **operands = parse_options(&usage, count, arguments);
    if (!operands || !since_time(&since))
        return EXIT_TROUBLE;
    if (format && !g_str_equal(format, "text") && !g_str_equal(format, "json"))
        return complain("--format must be text or json, not \"%s\"", format);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) selections = selections_since(operands, since, &error);
    if (!selections)
        return complain_of_selection(operands, error);
    json_auto_t *summaries = json_array();
    struct recurrences recurrences;
    recurrences_init(&recurrences);
    bool is_whole = true;
    FOR_EACH(const struct selection *, selection, selections)
        is_whole &= add_summary(summaries, &recurrences, selection, since);
    recurrences_sort(&recurrences);
    print(summaries, &recurrences, g_strcmp0(format, "json") == 0);
    recurrences_deinit(&recurrences);
    return close_output(stdout) && is_whole ? EXIT_CLEAN : EXIT_TROUBLE;
}

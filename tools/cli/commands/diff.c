#include "cli/commands/commands.h"
#include "cli/report/assessment.h"
#include "cli/report/report_output.h"
#include "common/path.h"
#include "common/record_builder.h"
#include "compare/differences.h"
#include "render/differences_section.h"

static int compare(const struct run *good_run, const struct run *bad_run,
                   struct report_output *output)
{
    struct assessment good;
    struct assessment bad;
    struct section section;
    assessment_init(&good, good_run, NULL);
    assessment_init(&bad, bad_run, NULL);
    section_init(&section);
    g_autoptr(GTree) good_traits = run_traits(good_run, &good.survey, good.findings);
    g_autoptr(GTree) bad_traits = run_traits(bad_run, &bad.survey, bad.findings);
    keep_new_findings(bad.findings, good_traits);
    g_autoptr(GPtrArray) differences = list_differences(good_traits, bad_traits, bad.findings);
    section_add_differences(&section, good_run, bad_run, differences);
    g_string_append(section.text,
                    bad.findings->len ? "\nFindings that only the bad run has:\n" : "");
    int status = report_output_print(
        output,
        &(struct report){.findings = bad.findings, .section = &section, .coverage = &bad.coverage});
    section_deinit(&section);
    assessment_deinit(&bad);
    assessment_deinit(&good);
    return status;
}

/* A file stands for its whole run, so that two runs of one folder can be compared. */
static struct run *load_run(char *operand)
{
    struct cudatrace_header header;
    if (!trace_read_header(operand, &header, NULL) ||
        !g_str_has_suffix(operand, CUDATRACE_FILE_SUFFIX))
        return load_traces((char *[]){operand, NULL}, &(struct selector){0});
    g_autofree char *folder = g_path_get_dirname(operand);
    char stem[sizeof header.run];
    trace_file_stem(header.run, stem, sizeof stem);
    bool has_own_name = g_str_has_prefix(path_file_name(operand), stem);
    return load_traces((char *[]){has_own_name ? folder : operand, NULL},
                       &(struct selector){.file = operand});
}

int command_diff(int count, char **arguments)
{
    const struct usage usage = {
        .entries = {report_option_entries},
    };
    char **operands = parse_options(&usage, count, arguments);
    if (!operands)
        return EXIT_TROUBLE;
    if (g_strv_length(operands) != 2)
        return complain("diff needs two runs, as in: cudatrace diff good-traces bad-traces");
    if (!report_format_has_sections())
        return complain(
            "diff takes --format text, json or html; the other formats cannot show differences");
    struct run *good = load_run(operands[0]);
    struct run *bad = good ? load_run(operands[1]) : NULL;
    struct report_output output;
    int status =
        bad && report_output_init(&output, stdout) ? compare(good, bad, &output) : EXIT_TROUBLE;
    run_destroy(good);
    run_destroy(bad);
    return status;
}


#include "cli/commands/commands.h"
#include "cli/report/log_report.h"
#include "cli/report/report_output.h"
#include "cuda/status.h"
#include "finding/finding.h"
#include "finding/manual.h"
#include "log/reader.h"
#include "support/text.h"
#include <unistd.h>

/* The runtime and the driver share their numbers, and so an entry. */
static bool is_twin(const struct status *a, const struct status *b)
{
    return a->code == b->code && !cuda_library_is_high_level(a->library) &&
           !cuda_library_is_high_level(b->library);
}

static void print_entry(const struct status *status)
{
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH(const struct status *, other, statuses()) {
        if (other == status || is_twin(status, other))
            text_append_item(names, ", ", "%s", other->name);
    }
    printf("%s (%d)\n", names->str, status->code);
    const char *const rows[][2] = {
        {"means", status->meaning ? status->meaning : "cudatrace knows only the name of this code"},
        {"causes", status->causes},
        {"fix", status->fix}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (rows[i][1])
            printf("  %-8s %s\n", rows[i][0], rows[i][1]);
    }
}

/* A number alone is every library's. "cudnn:4000" is one's, and a name is its own. */
static bool matches(const struct status *status, const char *word)
{
    g_autofree char *number = g_strdup_printf("%d", status->code);
    g_autofree char *qualified =
        g_strdup_printf("%s:%d", cuda_library_label(status->library), status->code);
    return g_ascii_strcasecmp(word, status->name) == 0 ||
           g_ascii_strcasecmp(word, qualified) == 0 ||
           (g_str_equal(word, number) && status->meaning);
}

static bool explain_status(const char *word)
{
    const struct status *previous = NULL;
    FOR_EACH(const struct status *, status, statuses()) {
        if (!matches(status, word) || (previous && is_twin(previous, status)))
            continue;
        if (previous)
            putchar('\n');
        print_entry(status);
        previous = status;
    }
    if (previous && previous->code != 0)
        puts("\nTo find the cause in your program: cudatrace run -- PROGRAM");
    return previous != NULL;
}

/* As it is pasted from a report or a message: "error[hang]:", "`cudaErrorAssert'", "(700)". */
static char *bare_word(const char *given)
{
    return text_match(
        given,
        "^[^A-Za-z0-9]*(?:(?:error|warning|note)\\[)?([A-Za-z0-9_:-]*[A-Za-z0-9])[^A-Za-z0-9]*$");
}

static bool explain_word(const char *given)
{
    /* A path is a file's, even if that is missing. */
    if (strchr(given, '/'))
        return false;
    g_autofree char *clean = text_clean(given, -1);
    g_autofree char *word = bare_word(clean);
    g_autofree char *page = word ? manual_explain(word) : NULL;
    if (page)
        fputs(page, stdout);
    return page || (word && explain_status(word));
}

static int explain_log(struct saved_log *log, enum whereabouts whereabouts)
{
    g_autoptr(GPtrArray) findings = LIST_OWNING(finding_destroy);
    struct report_output output;
    struct section section;
    bool is_here = add_saved_log_findings(log, whereabouts, findings);
    saved_log_deinit(log);
    if (!report_output_init(&output, stdout))
        return EXIT_TROUBLE;
    section_init(&section);
    if (!findings->len)
        section_print(&section, "The log shows no failure.");
    else if (is_here)
        section_print(&section,
                      "The log is taken to be from this machine, whose files were examined too.");
    else
        section_print(&section, "The log is judged on its own content. If it is from this machine, "
                                "--here looks at the files too.");
    json_object_set_new(section.json, "examined_machine", json_boolean(is_here));
    int status =
        report_output_print(&output, &(struct report){.findings = findings, .section = &section});
    section_deinit(&section);
    return status;
}

/* A message that was pasted in place of a file's name. */
static bool read_message(const char *text, struct log *log)
{
    g_autofree char *xid = text_match(text, "(?i)^xid +(\\d+)$");
    g_autofree char *as_printed = xid ? g_strconcat("Xid ", xid, NULL) : NULL;
    log_read_text(as_printed ?: text, log);
    if (log->symptoms->len && strchr(text, ' '))
        return true;
    log_deinit(log);
    complain("\"%s\" is no file, and no error code or rule that cudatrace knows", text);
    return false;
}

static int list_rules(void)
{
    g_autoptr(GPtrArray) names = manual_rules();
    FOR_EACH(const char *, name, names)
        puts(name);
    return close_output(stdout) ? EXIT_CLEAN : EXIT_TROUBLE;
}

int command_explain(int count, char **arguments)
{
    gboolean is_here = FALSE;
    gboolean is_elsewhere = FALSE;
    gboolean lists_rules = FALSE;
    const GOptionEntry entries[] = {
        {FLAG_OPTION("here", 0, &is_here)},
        {FLAG_OPTION("elsewhere", 0, &is_elsewhere)},
        {FLAG_OPTION("rules", 0, &lists_rules)},
        {0},
    };
    const struct usage usage = {
        .takes_signatures = true,
        .entries = {entries, report_option_entries},
    };
    char **operands = parse_options(&usage, count, arguments);
    if (!operands)
        return EXIT_TROUBLE;
    if (lists_rules && !operands[0])
        return list_rules();
    if (!operands[0] || operands[1] || lists_rules)
        return complain("explain needs one log, code or rule, as in: cudatrace explain build.log");
    if (is_here && is_elsewhere)
        return complain("--here and --elsewhere exclude each other");
    protect_input(*operands);
    /* A folder is no log, so its name may as well be a rule's. */
    bool is_file = g_str_equal(*operands, "-") || access(*operands, F_OK) == 0;
    if ((!is_file || g_file_test(*operands, G_FILE_TEST_IS_DIR)) && explain_word(*operands))
        return close_output(stdout) ? EXIT_CLEAN : EXIT_TROUBLE;

    struct saved_log log = {0};
    if (!(is_file ? read_log_file(*operands, &log) : read_message(*operands, &log.whole)))
        return EXIT_TROUBLE;
    return explain_log(&log, is_here        ? LOG_FROM_HERE
                             : is_elsewhere ? LOG_FROM_ELSEWHERE
                                            : LOG_FROM_ANYWHERE);
}

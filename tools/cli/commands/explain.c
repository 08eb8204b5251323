
#include "cli/commands/commands.h"
#include "cli/report/log_report.h"
#include "cli/report/report_output.h"
#include "cli/report/status_entries.h"
#include "finding/finding.h"
#include "finding/manual.h"
#include "log/reader.h"
#include "support/text.h"
#include <unistd.h>

/* As it is pasted from a report or a message: "error[hang]:", "`cudaErrorAssert'", "(700)". */
static char *bare_word(const char *given)
{
    return text_match(
        given,
        "^[^A-Za-z0-9]*(?:(?:error|warning|note)\\[)?([A-Za-z0-9_:-]*[A-Za-z0-9])[^A-Za-z0-9]*$");
}

/* NULL if the manual was not installed with the command. */
static char *manual_folder(void)
{
    g_autofree char *folder = installed_path("../share/doc/cudatrace/docs");
    return g_file_test(folder, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&folder) : NULL;
}

/* What is printed for a rule, a gap or an error code; or NULL. */
static char *look_up_word(const char *given, bool is_whole)
{
    /* A path is a file's, even if that is missing. */
    if (strchr(given, '/'))
        return NULL;
    g_autofree char *clean = text_clean(given, -1);
    g_autofree char *word = bare_word(clean);
    if (!word)
        return NULL;
    g_autofree char *folder = manual_folder();
    return manual_explain(word, (struct manual_style){is_whole, folder})
               ?: status_entries_for_word(word);
}

static int print_entry(const char *text)
{
    fputs(text, stdout);
    return close_output(stdout) ? EXIT_CLEAN : EXIT_TROUBLE;
}

/* `what` is "log" or "message". */
static int explain_log(struct saved_log *log, const char *what, enum whereabouts whereabouts)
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
        section_print(&section, "The %s shows no failure.", what);
    else if (is_here)
        section_print(&section,
                      "The %s is taken to be from this machine, whose files were examined too.",
                      what);
    else if (whereabouts == LOG_FROM_ELSEWHERE)
        section_print(&section, "Only the %s was read.", what);
    else
        section_print(&section,
                      "Only the %s was read. If the error happened on this machine, add --here to "
                      "check what is installed.",
                      what);
    json_object_set_new(section.json, "examined_machine", json_boolean(is_here));
    int status =
        report_output_print(&output, &(struct report){.findings = findings, .section = &section});
    section_deinit(&section);
    return status;
}

static bool looks_like_file_name(const char *text)
{
    return !strchr(text, ' ') ||
           text_matches(text, "^[^:]*\\.[a-z]{2,5}$|^[.~]*/[^:]*$", G_REGEX_RAW);
}

static int refuse_message(const char *text)
{
    if (g_ascii_strcasecmp(text, "xid") == 0)
        return complain("an Xid needs its number, as in: cudatrace explain 'Xid 79'; or give the "
                        "kernel's log: sudo dmesg | cudatrace explain -");
    if (looks_like_file_name(text))
        return complain("\"%s\" is no file, and no error code or rule that cudatrace knows", text);
    return complain("\"%s\" is not enough to go on. Paste the whole error line in quotes, give the "
                    "log (cudatrace explain LOG), or record the failure (cudatrace run -- PROGRAM)",
                    text);
}

static bool has_known_symptom(const struct log *log)
{
    FOR_EACH(const struct clue *, clue, log->symptoms) {
        if (clue->kind < CLUE_OTHER_ERROR)
            return true;
    }
    return false;
}

/* A message that was pasted or typed in place of a file's name. */
static int explain_message(const char *text, enum whereabouts whereabouts)
{
    struct saved_log log = {0};
    g_autofree char *xid = text_match(text, "(?i)^xid +(\\d+)$");
    g_autofree char *as_printed = xid ? g_strconcat("Xid ", xid, NULL) : NULL;
    log_read_text(as_printed ?: text, &log.whole);
    /* "CUDA error: " alone makes a symptom, though of no known cause. */
    g_autofree char *phrase = text_match(text, "(?i)^(?:(?:\\w+Error: )?CUDA error: )?(.*)");
    g_autofree char *entries =
        looks_like_file_name(text) ? NULL : status_entries_for_phrase(phrase ?: text);
    if (log.whole.symptoms->len && strchr(text, ' ') && (!entries || has_known_symptom(&log.whole)))
        return explain_log(&log, "message", whereabouts);
    saved_log_deinit(&log);
    return entries ? print_entry(entries) : refuse_message(text);
}

static bool is_file(const char *operand)
{
    return g_str_equal(operand, "-") || access(operand, F_OK) == 0;
}

/* A word of a message, such as "out", may be a file's name by chance. */
static bool are_files(char **operands)
{
    bool may_all_be = true;
    for (char **operand = operands; *operand; operand++) {
        if (is_file(*operand) && strpbrk(*operand, operand == operands ? "./-" : "./") &&
            !g_file_test(*operand, G_FILE_TEST_IS_DIR))
            return true;
        may_all_be &= is_file(*operand) || strpbrk(*operand, "./");
    }
    return may_all_be;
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
    if (!operands[0] || (operands[1] && are_files(operands)) || lists_rules)
        return complain("explain needs one log, code or rule, as in: cudatrace explain build.log");
    if (is_here && is_elsewhere)
        return complain("--here and --elsewhere exclude each other");
    enum whereabouts whereabouts = is_here        ? LOG_FROM_HERE
                                   : is_elsewhere ? LOG_FROM_ELSEWHERE
                                                  : LOG_FROM_ANYWHERE;
    g_autofree char *given = g_strjoinv(" ", operands);
    /* A folder is no log, so its name may as well be a rule's. */
    g_autofree char *entry = !is_file(given) || g_file_test(given, G_FILE_TEST_IS_DIR)
                                 ? look_up_word(given, report_is_verbose())
                                 : NULL;
    if (entry)
        return print_entry(entry);
    if (!is_file(given))
        return explain_message(given, whereabouts);
    protect_input(given);
    struct saved_log log = {0};
    return read_log_file(given, &log) ? explain_log(&log, "log", whereabouts) : EXIT_TROUBLE;
}

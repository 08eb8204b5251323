#include "command.h"
#include "cuda/status.h"
#include "rules/manual.h"
#include "support/text.h"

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

int command_explain(int count, char **arguments)
{
    const struct usage usage = {
        .operands = "CODE | RULE",
        .summary = "Says what an error code means and what usually causes it, or prints the "
                   "manual's section\n"
                   "on a rule. A CODE is a name such as CUBLAS_STATUS_NOT_INITIALIZED, a number "
                   "such as 700, or\n"
                   "one library's number such as cudnn:4000.\n"
                   "Exits 0, or 2 if it is not known.",
    };
    char **operands = parse_options(&usage, count, arguments);
    if (!operands)
        return EXIT_TROUBLE;
    if (!operands[0] || operands[1])
        return complain("explain needs one code or rule, as in: cudatrace explain 700");
    g_autofree char *clean = text_clean(*operands, -1);
    g_autofree char *word = bare_word(clean);
    g_autofree char *section = word ? manual_section(word) : NULL;
    if (section)
        puts(section);
    else if (!word || !explain_status(word))
        return complain("\"%s\" is no error code or rule that cudatrace knows", *operands);
    return close_output(stdout) ? EXIT_CLEAN : EXIT_TROUBLE;
}

#include "cli/report/status_entries.h"

#include "cuda/status.h"
#include "support/lists.h"
#include "support/text.h"

#define FIRST_CODE_OF_CUDNN_9 1000
#define SHORTEST_PHRASE 8
#define MAX_STATUSES_OF_A_PHRASE 3

/* The runtime and the driver share their numbers, and cuDNN 8 and 9 their names. */
static bool share_entry(const struct status *a, const struct status *b)
{
    return g_str_equal(a->name, b->name) ||
           (a->code == b->code && !cuda_library_is_high_level(a->library) &&
            !cuda_library_is_high_level(b->library));
}

static void append_heading(GString *text, const struct status *status)
{
    g_autoptr(GString) names = g_string_new(NULL);
    int other_code = status->code;
    FOR_EACH(const struct status *, other, statuses()) {
        if (share_entry(status, other) && other->code == status->code)
            text_append_item(names, ", ", "%s", other->name);
        else if (share_entry(status, other))
            other_code = other->code;
    }
    int old_code = MIN(status->code, other_code);
    int new_code = MAX(status->code, other_code);
    if (status->library == CUDA_LIBRARY_CUDNN && old_code < FIRST_CODE_OF_CUDNN_9 &&
        new_code >= FIRST_CODE_OF_CUDNN_9)
        text_append_item(text, "\n", "%s (%d in cuDNN 8, %d in cuDNN 9)\n", names->str, old_code,
                         new_code);
    else
        text_append_item(text, "\n", "%s (%d)\n", names->str, status->code);
}

static void append_entry(GString *text, const struct status *status)
{
    append_heading(text, status);
    const char *const rows[][2] = {
        {"means", status->meaning ? status->meaning : "cudatrace knows only the name of this code"},
        {"causes", status->causes},
        {"fix", status->fix}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (rows[i][1])
            g_string_append_printf(text, "  %-8s %s\n", rows[i][0], rows[i][1]);
    }
}

/* NULL if no status matches, or more than `limit` do. */
static char *entries_where(bool (*matches)(const struct status *, const char *), const char *words,
                           unsigned limit)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const struct status *previous = NULL;
    unsigned count = 0;
    FOR_EACH(const struct status *, status, statuses()) {
        if (!matches(status, words) || (previous && share_entry(previous, status)))
            continue;
        append_entry(text, status);
        previous = status;
        count++;
    }
    if (!previous || count > limit)
        return NULL;
    if (previous->code != 0)
        g_string_append(text, "\nTo find the cause in your program: cudatrace run -- PROGRAM\n");
    return g_strdup(text->str);
}

/* A number alone is every library's. "cudnn:4000" is one's, and a name is its own. */
static bool is_named(const struct status *status, const char *word)
{
    g_autofree char *number = g_strdup_printf("%d", status->code);
    g_autofree char *qualified =
        g_strdup_printf("%s:%d", cuda_library_label(status->library), status->code);
    return g_ascii_strcasecmp(word, status->name) == 0 ||
           g_ascii_strcasecmp(word, qualified) == 0 ||
           (g_str_equal(word, number) && status->meaning);
}

static bool name_ends_with(const struct status *status, const char *word)
{
    g_autofree char *ending = g_strconcat("_", word, NULL);
    return g_str_has_suffix(status->name, ending);
}

/* In lower case, with one space before and after each word. */
static char *spaced_words(const char *text)
{
    GString *words = g_string_new(" ");
    for (const char *at = text; *at; at++) {
        if (g_ascii_isalnum(*at) || *at == '_')
            g_string_append_c(words, g_ascii_tolower(*at));
        else if (words->str[words->len - 1] != ' ')
            g_string_append_c(words, ' ');
    }
    if (words->str[words->len - 1] != ' ')
        g_string_append_c(words, ' ');
    return g_string_free(words, FALSE);
}

/* The table has only the start of a long message, so a phrase may run past its end. */
static bool continues(const char *message, const char *phrase)
{
    for (const char *rest = message; text_matches(rest, "^( \\w+){3}", G_REGEX_RAW);
         rest = strchr(rest + 1, ' ')) {
        if (g_str_has_prefix(phrase, rest))
            return true;
    }
    return false;
}

static bool message_has(const struct status *status, const char *phrase)
{
    g_autofree char *sought = spaced_words(phrase);
    for (char *const *message = status->messages; message && *message; message++) {
        g_autofree char *words = spaced_words(*message);
        if (strstr(words, sought) || continues(words, sought))
            return true;
    }
    return false;
}

char *status_entries_for_word(const char *word)
{
    char *entries = entries_where(is_named, word, G_MAXUINT);
    /* Any other single word is more likely the mistyped name of a file. */
    if (entries || !text_matches(word, "^[A-Z]+(_[A-Z]+)+$", 0))
        return entries;
    return entries_where(name_ends_with, word, G_MAXUINT)
               ?: entries_where(message_has, word, MAX_STATUSES_OF_A_PHRASE);
}

char *status_entries_for_phrase(const char *phrase)
{
    g_autofree char *words = spaced_words(phrase);
    g_autofree char *number =
        text_match(words, "^ (?:cuda )?(?:(?:error|status|code|number) )+(\\d+) $");
    if (number)
        return status_entries_for_word(number);
    g_strstrip(words);
    if (strlen(words) < SHORTEST_PHRASE || !strchr(words, ' '))
        return NULL;
    return entries_where(message_has, words, MAX_STATUSES_OF_A_PHRASE);
}

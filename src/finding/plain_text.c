#include "finding/plain_text.h"

#include <stdbool.h>
#include <string.h>

void plain_text_append_wrapped(GString *text, const char *lead, const char *words)
{
    g_auto(GStrv) list = g_strsplit(words, " ", -1);
    long indentation = g_utf8_strlen(lead, -1);
    long column = indentation;
    g_string_append(text, lead);
    for (char **word = list; *word; word++) {
        long length = g_utf8_strlen(*word, -1);
        if (word != list && column + 1 + length > PLAIN_TEXT_WIDTH) {
            g_string_append_printf(text, "\n%*s", (int)indentation, "");
            column = indentation;
        } else if (word != list) {
            g_string_append_c(text, ' ');
            column++;
        }
        g_string_append(text, *word);
        column += length;
    }
    g_string_append_c(text, '\n');
}

static char *replace_all(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

/* As in "[Jobs](jobs.md) says". Without its link, a title reads as a word of the sentence. */
static bool is_page_title(const char *words, const char *target, const char *after)
{
    if (!g_ascii_isupper(*words) || !g_str_has_suffix(target, ".md"))
        return false;
    return g_ascii_strncasecmp(words, target, strlen(target) - strlen(".md")) == 0 ||
           g_str_has_prefix(after + strspn(after, " \n"), "says ");
}

static gboolean take_link(const GMatchInfo *match, GString *text, void *links)
{
    g_autofree char *words = g_match_info_fetch(match, 1);
    char *target = g_match_info_fetch(match, 2);
    int end = 0;
    g_match_info_fetch_pos(match, 0, NULL, &end);
    bool is_title = is_page_title(words, target, g_match_info_get_string(match) + end);
    g_string_append(text, is_title ? target : words);
    g_ptr_array_add(links, target);
    return FALSE;
}

void plain_text_append_markdown(GString *text, const char *markdown, GPtrArray *links)
{
    g_autoptr(GRegex) link = g_regex_new("\\[([^][]+)\\]\\(([^)]+)\\)", 0, 0, NULL);
    g_autofree char *unlinked =
        g_regex_replace_eval(link, markdown, -1, 0, 0, take_link, links, NULL);
    /* Each paragraph and each item of a list becomes one line. */
    g_autofree char *joined = replace_all(unlinked, "(?<=\\S)\\n(?!- ) *(?=\\S)", " ");
    /* A name such as `value` would read as a word of its sentence, unless it labels an item. */
    g_autofree char *quoted = replace_all(joined, "`([a-z_]+)`(?!(, `[^`]+`)*:)", "\"\\1\"");
    g_autofree char *plain = replace_all(quoted, "`", "");
    g_auto(GStrv) lines = g_strsplit(plain, "\n", -1);
    for (char **line = lines; *line; line++) {
        bool is_item = g_str_has_prefix(*line, "- ");
        plain_text_append_wrapped(text, is_item ? "  - " : "", *line + (is_item ? 2 : 0));
    }
}

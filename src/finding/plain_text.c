#include "finding/plain_text.h"

#include <stdbool.h>
#include <string.h>

#include "support/text.h"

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
    g_autofree char *joined = text_replace(unlinked, "(?<=\\S)\\n(?!- ) *(?=\\S)", " ");
    /* A name such as `value` would read as a word of its sentence, unless it labels an item. */
    g_autofree char *quoted = text_replace(joined, "`([a-z_]+)`(?!(, `[^`]+`)*:)", "\"\\1\"");
    g_autofree char *plain = text_replace(quoted, "`", "");
    g_auto(GStrv) lines = g_strsplit(plain, "\n", -1);
    for (char **line = lines; *line; line++) {
        bool is_item = g_str_has_prefix(*line, "- ");
        text_append_wrapped(text, is_item ? "  - " : "", *line + (is_item ? 2 : 0),
                            PLAIN_TEXT_WIDTH);
    }
}

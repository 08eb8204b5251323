#include "finding/manual.h"

#include <glib.h>
#include <string.h>

#include "common/embed_table.h"
#include "finding/catalog.h"
#include "finding/plain_text.h"
#include "signatures/signatures.h"
#include "support/lists.h"
#include "support/text.h"

#define NAME_HEADING "\n### "

EMBED_FILE(rules_page, MANUAL_FOLDER "/rules.md");
EMBED_FILE(gaps_page, MANUAL_FOLDER "/coverage.md");

static const struct {
    const char *file;
    const char *markdown;
    const char *kind; /* what its names are */
} pages[] = {
    [MANUAL_RULES] = {"rules.md", rules_page_rows, "a rule"},
    [MANUAL_GAPS] = {"coverage.md", gaps_page_rows, "a gap in what was recorded"},
};

char *manual_section(enum manual_page page, const char *name)
{
    g_autofree char *heading = g_strconcat(NAME_HEADING, name, "\n", NULL);
    const char *start = strstr(pages[page].markdown, heading);
    if (!start)
        return NULL;
    start += strlen(heading);
    const char *end = strstr(start, "\n#") ?: strchr(start, '\0');
    return g_strstrip(g_strndup(start, (size_t)(end - start)));
}

GPtrArray *manual_names(enum manual_page page)
{
    GPtrArray *names = LIST_OWNING(g_free);
    for (const char *at = pages[page].markdown; (at = strstr(at, NAME_HEADING));) {
        at += strlen(NAME_HEADING);
        g_ptr_array_add(names, g_strndup(at, strcspn(at, "\n")));
    }
    return names;
}

/* How to follow a link from a terminal: by a command if there is one, or else in the file. */
static char *describe_link(enum manual_page from, const char *link, const char *folder)
{
    g_autofree char *target = g_strconcat(*link == '#' ? pages[from].file : "", link, NULL);
    const char *anchor = strchr(target, '#');
    for (enum manual_page page = 0; anchor && page < G_N_ELEMENTS(pages); page++) {
        g_autofree char *section = manual_section(page, anchor + 1);
        if (section && g_str_has_prefix(target, pages[page].file))
            return g_strconcat("cudatrace explain ", anchor + 1, NULL);
    }
    if (!anchor)
        return g_build_filename(folder, target, NULL);
    /* The path stands by itself, so that it can be pasted. */
    return g_strdup_printf("%s/%.*s (section: %s)", folder, (int)(anchor - target), target,
                           anchor + 1);
}

static void append_links(GString *text, enum manual_page page, const GPtrArray *links,
                         const char *folder)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    if (links->len)
        g_string_append(text, "\nSee also:\n");
    FOR_EACH(char *, link, links) {
        g_autofree char *way = describe_link(page, link, folder);
        if (g_hash_table_add(listed, link))
            g_string_append_printf(text, "  %s\n", way);
    }
}

static void append_heading(GString *text, enum manual_page page, const char *name)
{
    text_append_item(text, "\n", "%s (%s)\n\n", name, pages[page].kind);
}

/* Ends a section after the paragraph "What to do" and its list. False if nothing came after. */
static bool cut_after_advice(char *section)
{
    char *advice = strstr(section, "\nWhat to do:");
    char *end = advice ? strstr(advice, "\n\n") : NULL;
    while (end && g_str_has_prefix(end, "\n\n- "))
        end = strstr(end + 1, "\n\n");
    if (end)
        *end = '\0';
    return end != NULL;
}

/* False if the page has no such section. */
static bool append_section(GString *text, enum manual_page page, const char *name,
                           struct manual_style style)
{
    g_autofree char *section = manual_section(page, name);
    if (!section)
        return false;
    bool is_cut = !style.is_whole && cut_after_advice(section);
    g_autoptr(GPtrArray) links = LIST_OWNING(g_free);
    append_heading(text, page, name);
    plain_text_append_markdown(text, section, links);
    append_links(text, page, links, style.folder ?: "docs");
    if (is_cut)
        g_string_append_printf(text, "\nFor the remaining details: cudatrace explain -v %s\n",
                               name);
    return true;
}

static void append_row(GString *text, const char *lead, const char *words)
{
    g_autofree char *one_line = g_strdelimit(g_strdup(words), "\n", ' ');
    g_autofree char *clean = text_clean(one_line, -1);
    text_append_wrapped(text, lead, clean, PLAIN_TEXT_WIDTH);
}

/* A part that a message would fill in, such as {library}, is shown as LIBRARY. */
static void append_wording(GString *text, const char *lead, const struct wording *wording)
{
    g_autofree char *words =
        text_replace(wording->text, "(?<!\\\\)\\{([a-z][a-z0-9_]*)\\}|\\\\(\\{)", "\\U\\1\\E\\2");
    append_row(text, lead, words ?: wording->text);
}

/* Of several titles or causes, the last has the fewest parts. */
static void append_signature(GString *text, const struct signature *signature)
{
    const struct wording *example = signature->examples->pdata[0];
    g_string_append_c(text, '\n');
    append_wording(text, "", list_last(signature->titles));
    append_wording(text, "  cause    ", list_last(signature->causes));
    FOR_EACH(const struct wording *, fix, signature->fixes)
        append_wording(text, "  fix      ", fix);
    append_row(text, "  example  ", example->text);
}

static void append_signatures(GString *text, const char *rule)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    FOR_EACH(struct signature *, signature, signatures()) {
        if (signature->titles->len && g_str_equal(signature->rule, rule))
            g_ptr_array_add(found, signature);
    }
    if (!found->len)
        return;
    append_heading(text, MANUAL_RULES, rule);
    if (found->len == 1)
        g_string_append(text, "cudatrace knows this problem by a message like the example.\n");
    else
        g_string_append_printf(
            text, "This rule covers %u cases. Look for the example that is like your message.\n",
            found->len);
    FOR_EACH(const struct signature *, signature, found)
        append_signature(text, signature);
}

char *manual_explain(const char *name, struct manual_style style)
{
    GString *text = g_string_new(NULL);
    if (!append_section(text, MANUAL_RULES, name, style))
        append_signatures(text, name);
    append_section(text, MANUAL_GAPS, name, style);
    return g_string_free(text, !text->len);
}

GPtrArray *manual_rules(void)
{
    GPtrArray *names = g_ptr_array_new();
    for (const struct rule *const *rule = all_rules; *rule; rule++)
        g_ptr_array_add(names, (void *)g_intern_string((*rule)->name));
    FOR_EACH(const struct signature *, signature, signatures()) {
        if (signature->titles->len && !g_ptr_array_find(names, signature->rule, NULL))
            g_ptr_array_add(names, (void *)signature->rule);
    }
    g_ptr_array_sort_with_data(names, compare_listed_names, NULL);
    return names;
}

#include "cli/base/reference.h"

#include "common/embed_table.h"
#include "support/lists.h"
#include "support/text.h"

EMBED_FILE(commands_page, MANUAL_FOLDER "/commands.md");

char *markdown_to_plain(const char *markdown)
{
    g_autofree char *unlinked = text_replace(markdown, "\\[([^][]*)\\]\\([^()]*\\)", "\\1");
    return g_strstrip(g_strdelimit(text_replace(unlinked, "`|\\\\(?=\\|)", ""), "\n", ' '));
}

bool block_is_table(const char *block)
{
    return *block == '|';
}

static char **split_row(const char *line)
{
    g_autofree char *inside = g_strndup(line + 1, strlen(line) - strlen("||"));
    char **cells = g_regex_split_simple("(?<!\\\\)\\|", inside, 0, 0);
    for (char **cell = cells; *cell; cell++) {
        g_autofree char *markdown = *cell;
        *cell = markdown_to_plain(markdown);
    }
    return cells;
}

GPtrArray *table_rows(const char *block)
{
    GPtrArray *rows = LIST_OWNING(g_strfreev);
    g_auto(GStrv) lines = g_strsplit(block, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "| "))
            g_ptr_array_add(rows, split_row(*line));
    }
    return rows;
}

static bool is_heading_of(const char *block, const char *anchor)
{
    if (!g_str_has_prefix(block, "## "))
        return false;
    g_autofree char *own = g_strdelimit(g_ascii_strdown(block + strlen("## "), -1), " ", '-');
    return g_str_equal(own, anchor);
}

static GPtrArray *own_blocks(const char *anchor)
{
    GPtrArray *blocks = LIST_OWNING(g_free);
    g_auto(GStrv) page = g_strsplit(commands_page_rows, "\n\n", -1);
    bool is_inside = false;
    for (char **block = page; *block; block++) {
        if (**block == '#')
            is_inside = is_heading_of(*block, anchor);
        else if (is_inside)
            g_ptr_array_add(blocks, g_strdup(*block));
    }
    return blocks;
}

static void add_shared_tables(GPtrArray *blocks, const char *paragraph)
{
    for (const char *link = paragraph; (link = strstr(link, "](#"));) {
        link += strlen("](#");
        g_autofree char *anchor = g_strndup(link, strcspn(link, ")"));
        g_autoptr(GPtrArray) shared = own_blocks(anchor);
        FOR_EACH(const char *, block, shared) {
            if (block_is_table(block))
                g_ptr_array_add(blocks, g_strdup(block));
        }
    }
}

GPtrArray *reference_blocks(const char *anchor)
{
    GPtrArray *blocks = LIST_OWNING(g_free);
    g_autoptr(GPtrArray) own = own_blocks(anchor);
    FOR_EACH(const char *, block, own) {
        if (g_str_has_prefix(block, "Shared options:"))
            add_shared_tables(blocks, block);
        else
            g_ptr_array_add(blocks, g_strdup(block));
    }
    return blocks;
}

char *reference_summary(const char *command)
{
    g_autoptr(GPtrArray) blocks = own_blocks(OVERVIEW_SECTION);
    FOR_EACH(const char *, block, blocks) {
        g_autoptr(GPtrArray) rows = table_rows(block);
        FOR_EACH(char **, cells, rows) {
            if (g_str_equal(cells[0], command))
                return g_strdup(cells[1]);
        }
    }
    return NULL;
}

#include "cli/base/help.h"

#include "cli/base/reference.h"
#include "support/lists.h"
#include "support/text.h"

#define HELP_WIDTH 80
#define TERM_INDENT 2
#define TERM_GAP 2
#define OPTION_WIDTH 20

static void print_wrapped(const char *lead, const char *words, FILE *output)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    text_append_wrapped(lines, lead, words, HELP_WIDTH);
    fputs(lines->str, output);
}

static bool is_about_options(char *const *headers)
{
    return text_matches(headers[0], "[Oo]ption$", 0);
}

/* All tables of options have one width, so that their descriptions line up. */
static int width_of_terms(const GPtrArray *rows)
{
    if (is_about_options(rows->pdata[0]))
        return OPTION_WIDTH;
    int width = 0;
    for (guint i = 1; i < rows->len; i++) {
        char *const *cells = rows->pdata[i];
        width = MAX(width, (int)strlen(cells[0]));
    }
    return width;
}

static void print_row(char *const *headers, char *const *cells, int width, FILE *output)
{
    g_autoptr(GString) meaning = g_string_new(cells[1]);
    if (headers[2] && cells[2] && *cells[2])
        g_string_append_printf(meaning, " [%s]", cells[2]);
    bool has_own_line = (int)strlen(cells[0]) > width;
    if (has_own_line)
        fprintf(output, "%*s%s\n", TERM_INDENT, "", cells[0]);
    g_autofree char *lead =
        g_strdup_printf("%*s%-*s", TERM_INDENT, "", width + TERM_GAP, has_own_line ? "" : cells[0]);
    print_wrapped(lead, meaning->str, output);
}

static void print_table(const char *block, FILE *output)
{
    g_autoptr(GPtrArray) rows = table_rows(block);
    char *const *headers = rows->pdata[0];
    bool is_plural = rows->len > 2 && !g_str_has_suffix(headers[0], "s");
    fprintf(output, "%s%s:\n", headers[0], is_plural ? "s" : "");
    int width = width_of_terms(rows);
    for (guint i = 1; i < rows->len; i++)
        print_row(headers, rows->pdata[i], width, output);
}

/* Indented further than terms, which are what the shells' completions look for. */
static void print_examples(const char *block, FILE *output)
{
    g_auto(GStrv) lines = g_strsplit(block, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, "```"))
            fprintf(output, "   %s\n", *line);
    }
}

static void print_block(const char *block, FILE *output)
{
    if (block_is_table(block)) {
        print_table(block, output);
    } else if (g_str_has_prefix(block, "```")) {
        fputs("Examples:\n", output);
        print_examples(block, output);
    } else {
        g_autofree char *plain = markdown_to_plain(block);
        print_wrapped("", plain, output);
    }
}

void help_print(const char *command, FILE *output)
{
    g_autofree char *summary = command ? reference_summary(command) : NULL;
    if (summary)
        fprintf(output, "cudatrace %s: %s\n\n", command, summary);
    g_autoptr(GPtrArray) blocks = reference_blocks(command ?: OVERVIEW_SECTION);
    FOR_EACH(const char *, block, blocks) {
        print_block(block, output);
        fputc('\n', output);
    }
    fprintf(output, "For more, see: man cudatrace%s%s\n", command ? "-" : "", command ?: "");
}

/* An option's form is its names, and whether it takes a value: "-o, --dir VALUE". */
static char *form_of_entry(const GOptionEntry *entry)
{
    GString *form = g_string_new(NULL);
    if (entry->short_name)
        g_string_append_printf(form, "-%c, ", entry->short_name);
    g_string_append_printf(form, "--%s", entry->long_name);
    if (entry->flags & G_OPTION_FLAG_OPTIONAL_ARG)
        g_string_append(form, "[=VALUE]");
    else if (entry->arg != G_OPTION_ARG_NONE)
        g_string_append(form, " VALUE");
    return g_string_free(form, FALSE);
}

static char *form_of_term(const char *term)
{
    g_autofree char *names = text_match(term, "^((?:-., )?--[a-z-]+)");
    if (!names || g_str_equal(names, term))
        return g_strdup(term);
    return g_strconcat(names, term[strlen(names)] == '[' ? "[=VALUE]" : " VALUE", NULL);
}

static GPtrArray *described_forms(const char *command)
{
    GPtrArray *forms = LIST_OWNING(g_free);
    g_autoptr(GPtrArray) blocks = reference_blocks(command);
    FOR_EACH(const char *, block, blocks) {
        g_autoptr(GPtrArray) rows = table_rows(block);
        for (guint i = 1; i < rows->len && is_about_options(rows->pdata[0]); i++) {
            char *const *cells = rows->pdata[i];
            g_ptr_array_add(forms, form_of_term(cells[0]));
        }
    }
    return forms;
}

char *help_disagreement(const char *command, const GPtrArray *entries)
{
    g_autoptr(GPtrArray) unmatched = described_forms(command);
    FOR_EACH(const GOptionEntry *, entry, entries) {
        g_autofree char *form = form_of_entry(entry);
        guint index = 0;
        if (g_ptr_array_find_with_equal_func(unmatched, form, g_str_equal, &index))
            g_ptr_array_remove_index(unmatched, index);
        else
            return g_strdup_printf("%s takes %s, which docs/commands.md does not list for it",
                                   command, form);
    }
    if (!unmatched->len)
        return NULL;
    return g_strdup_printf("docs/commands.md lists %s for %s, which does not take it",
                           (const char *)unmatched->pdata[0], command);
}

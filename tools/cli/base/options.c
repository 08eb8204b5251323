#include "cli/base/options.h"

#include "cli/base/command.h"
#include "cli/base/help.h"
#include "cli/base/signatures_option.h"
#include "cli/base/spelling.h"
#include "support/lists.h"
#include "support/text.h"

struct parsing {
    const char *command;
    GOptionGroup *group;
    GPtrArray *entries; /* const GOptionEntry *, but for the hidden ones */
};

static void add_table(struct parsing *parsing, const GOptionEntry *table)
{
    g_option_group_add_entries(parsing->group, table);
    for (const GOptionEntry *entry = table; entry->long_name; entry++) {
        if (!(entry->flags & G_OPTION_FLAG_HIDDEN))
            g_ptr_array_add(parsing->entries, (void *)entry);
    }
}

static gboolean exit_with_help(const char *name, const char *value, void *data, GError **error)
{
    (void)name, (void)value, (void)error;
    const struct parsing *parsing = data;
    help_print(parsing->command, stdout);
    bool is_written = close_output(stdout);
    const char *disagreement = help_disagreement(parsing->command, parsing->entries);
    if (disagreement)
        exit(complain("this build's help is wrong: %s", disagreement));
    exit(is_written ? EXIT_CLEAN : EXIT_TROUBLE);
}

static const GOptionEntry help_option_entries[] = {
    {CALLBACK_OPTION("help", 'h', exit_with_help),
     .flags = G_OPTION_FLAG_NO_ARG | G_OPTION_FLAG_HIDDEN},
    {0},
};

/* GLib names an unknown option only in its message. */
static const char *intended_option(const struct parsing *parsing, const GError *error)
{
    if (!g_error_matches(error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
        return NULL;
    g_autofree char *message = text_clean(error->message, -1);
    g_autofree char *given = text_match(message, " --?([^ =]+)");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH(const GOptionEntry *, entry, parsing->entries)
        g_ptr_array_add(names, (void *)entry->long_name);
    return given ? nearest_name(given, names) : NULL;
}

static void complain_of_usage(const struct parsing *parsing, const GError *error)
{
    const char *intended = intended_option(parsing, error);
    if (intended)
        complain("%s; did you mean --%s?", error->message, intended);
    else
        complain("%s; see cudatrace %s --help", error->message, parsing->command);
}

char **parse_options(const struct usage *usage, int count, char **arguments)
{
    g_autofree char *name = g_strconcat("cudatrace ", arguments[0], NULL);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    struct parsing parsing = {.command = arguments[0], .entries = entries};
    parsing.group = g_option_group_new(NULL, NULL, NULL, &parsing, NULL);
    g_set_prgname(name);
    g_option_context_set_main_group(context, parsing.group);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_strict_posix(context, usage->stops_at_operand);
    add_table(&parsing, help_option_entries);
    for (size_t i = 0; i < G_N_ELEMENTS(usage->entries) && usage->entries[i]; i++)
        add_table(&parsing, usage->entries[i]);
    if (usage->takes_signatures)
        add_table(&parsing, signatures_option_entries);
    if (!g_option_context_parse(context, &count, &arguments, &error)) {
        complain_of_usage(&parsing, error);
        return NULL;
    }
    if (usage->takes_signatures && !load_site_signatures(&error)) {
        complain("%s", error->message);
        return NULL;
    }
    arguments[count] = NULL;
    return arguments + (count > 1 && g_str_equal(arguments[1], "--") ? 2 : 1);
}

#include "cuda/argument_rules.h"

#include <inttypes.h>

#include "common/embed_table.h"
#include "support/lists.h"
#include "support/text.h"

#define GROUP_OF_USUAL_FIX "leading dimensions"

EMBED_TABLE(argument_rules);

/* The words of "lda >= m if transa == 0". */
enum {
    NAME,
    RELATION,
    BOUND,
    IF,
    SWITCH,
    SWITCH_RELATION,
    SWITCH_VALUE,
    WORDS_WITH_CONDITION
};

struct arguments {
    argument_reader *read;
    const void *call;
};

static bool evaluate(const struct arguments *arguments, const char *word, int64_t *value)
{
    if (!g_ascii_isdigit(*word))
        return arguments->read(arguments->call, word, value);
    *value = g_ascii_strtoll(word, NULL, 10);
    return true;
}

static bool holds(int64_t value, const char *relation, int64_t bound)
{
    switch (*relation) {
    case '>':
        return value >= bound;
    case '<':
        return value <= bound;
    case '!':
        return value != bound;
    case '%':
        return bound == 0 || value % bound == 0;
    default:
        return value == bound;
    }
}

static bool applies(const struct arguments *arguments, char **words)
{
    int64_t value = 0;
    int64_t bound = 0;
    return g_strv_length(words) < WORDS_WITH_CONDITION ||
           (evaluate(arguments, words[SWITCH], &value) &&
            evaluate(arguments, words[SWITCH_VALUE], &bound) &&
            holds(value, words[SWITCH_RELATION], bound));
}

/* NULL unless the rule is broken. */
static char *describe_breach(const struct arguments *arguments, char **words)
{
    int64_t value = 0;
    int64_t bound = 0;
    if (!applies(arguments, words) || !evaluate(arguments, words[NAME], &value) ||
        !evaluate(arguments, words[BOUND], &bound) || holds(value, words[RELATION], bound))
        return NULL;
    if (*words[RELATION] == '%')
        return g_strdup_printf("%s is not aligned to %" PRId64 " bytes", words[NAME], bound);
    if (*words[RELATION] == '!')
        return g_strdup_printf("%s must not be %" PRId64, words[NAME], bound);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s is %" PRId64 " and must be at %s %s", words[NAME], value,
                    *words[RELATION] == '>' ? "least" : "most", words[BOUND]);
    if (!g_ascii_isdigit(*words[BOUND]))
        g_string_append_printf(text, ", %" PRId64, bound);
    return g_string_free(text, FALSE);
}

static void broken_argument_destroy(struct broken_argument *broken)
{
    g_free(broken->name);
    g_free(broken->clause);
    g_free(broken->fix);
    g_free(broken);
}

static void check_group(GKeyFile *table, const char *group, const struct arguments *arguments,
                        GPtrArray *list)
{
    g_auto(GStrv) rules = g_key_file_get_string_list(table, group, "rules", NULL, NULL);
    for (char **rule = rules; *rule; rule++) {
        g_auto(GStrv) words = g_strsplit(*rule, " ", 0);
        struct broken_argument broken = {.clause = describe_breach(arguments, words)};
        if (!broken.clause)
            continue;
        broken.name = g_strdup(words[NAME]);
        broken.fix = g_key_file_get_value(table, group, "fix", NULL)
                         ?: g_key_file_get_value(table, GROUP_OF_USUAL_FIX, "fix", NULL);
        g_ptr_array_add(list, g_memdup2(&broken, sizeof broken));
    }
}

GPtrArray *argument_rules_broken(const char *function, argument_reader *read, const void *call)
{
    g_autoptr(GKeyFile) table = g_key_file_new();
    g_key_file_load_from_data(table, argument_rules_rows, strlen(argument_rules_rows),
                              G_KEY_FILE_NONE, NULL);
    g_auto(GStrv) groups = g_key_file_get_groups(table, NULL);
    GPtrArray *list = LIST_OWNING(broken_argument_destroy);
    for (char **group = groups; *group && list->len == 0; group++) {
        g_autofree char *functions = g_key_file_get_value(table, *group, "functions", NULL);
        if (functions && text_matches(function, functions, 0))
            check_group(table, *group, &(struct arguments){read, call}, list);
    }
    return list;
}

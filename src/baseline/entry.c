#include "baseline/entry.h"

#include <inttypes.h>

#include "finding/catalog.h"
#include "model/usage.h"
#include "support/error.h"
#include "support/text.h"

static const char *const key_names[KEY_COUNT] = {"scope",  "name",    "call", "code",
                                                 "kernel", "library", "file", "function"};

#define ALL_KEYS ((1U << KEY_COUNT) - 1)

static const struct {
    const char *name;
    unsigned words; /* between the name and any key=value */
    unsigned keys;
    const char *example;
} kinds[ENTRY_KIND_COUNT] = {
    {"format", 1, 0, "format " BASELINE_FORMAT},
    {"gpu", 1, 0, "gpu kernels"},
    {"library", 2, 0, "library cudnn 9.1.0"},
    {"finding", 1, ALL_KEYS & ~(1U << KEY_SCOPE | 1U << KEY_NAME),
     "finding launch-config function=blur"},
    {"suppress", 1, 1U << KEY_SCOPE | 1U << KEY_LIBRARY | 1U << KEY_FUNCTION,
     "suppress launch-config library=libblur.so function=try_* because it tries sizes"},
    {"budget", 0, 1U << KEY_SCOPE | 1U << KEY_NAME, "budget scope=test_blur syncs=2 leaked=0"},
};

static const char *const units[] = {"", "KiB", "MiB", "GiB", "TiB"};

struct entry *entry_create(enum entry_kind kind, const char *subject)
{
    struct entry entry = {.kind = kind, .subject = g_strdup(subject)};
    return g_memdup2(&entry, sizeof entry);
}

void entry_destroy(struct entry *entry)
{
    for (int key = 0; key < KEY_COUNT; key++)
        g_free(entry->keys[key]);
    g_free(entry->subject);
    g_free(entry->version);
    g_free(entry->reason);
    g_free(entry->comment_above);
    g_free(entry->comment_after);
    g_free(entry->place);
    g_free(entry);
}

void entry_set_limit(struct entry *entry, enum cudatrace_metric metric, uint64_t limit)
{
    entry->metrics |= 1U << metric;
    entry->limits[metric] = limit;
}

const char *entry_scope_name(const struct entry *entry)
{
    const char *scope = entry->keys[KEY_SCOPE];
    return entry->keys[KEY_NAME] ?: scope && !strpbrk(scope, "*?") ? scope : NULL;
}

static bool parse_amount(const char *text, bool is_bytes, uint64_t *amount)
{
    g_autofree char *digits = g_strndup(text, strspn(text, G_CSET_DIGITS));
    for (size_t i = 0; i < (is_bytes ? G_N_ELEMENTS(units) : 1); i++) {
        if (g_ascii_strcasecmp(text + strlen(digits), units[i]) == 0 &&
            g_ascii_string_to_unsigned(digits, 10, 0, (uint64_t)INT64_MAX >> 10 * i, amount,
                                       NULL)) {
            *amount <<= 10 * i;
            return true;
        }
    }
    return false;
}

bool entry_parse_limit(struct entry *entry, const char *word, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(word, "=", 2);
    int metric = *parts ? metric_from_name(*parts) : -1;
    uint64_t limit = 0;
    if (metric < 0 || !parts[1])
        FAIL(error, "\"%s\" is not a limit; a budget has NAME=NUMBER for any of " METRIC_NAMES,
             word);
    else if (!parse_amount(parts[1], metric_is_bytes(metric), &limit))
        FAIL(error, "%s must be a whole number%s, not \"%s\"", *parts,
             metric_is_bytes(metric) ? " of bytes, KiB, MiB or GiB, as in 64MiB" : "", parts[1]);
    else if (entry->metrics & 1U << metric && entry->limits[metric] != limit)
        FAIL(error, "%s has two limits", *parts);
    else
        entry_set_limit(entry, metric, limit);
    return !*error;
}

/* A trace has a scope's name with any secret masked, and a mask must not read as a pattern. */
static void set_key(struct entry *entry, enum entry_key key, const char *value)
{
    bool is_name = key == KEY_NAME || (key == KEY_SCOPE && !strpbrk(value, "*?"));
    char *kept = is_name ? text_clean_name(value, strlen(value)) : g_strdup(value);
    if (is_name && entry->kind == ENTRY_BUDGET && strchr(kept, '*') && !entry->keys[KEY_NAME])
        key = KEY_NAME;
    entry->keys[key] = kept;
}

static bool parse_pair(struct entry *entry, const char *word, GError **error)
{
    for (int key = 0; key < KEY_COUNT; key++) {
        size_t length = strlen(key_names[key]);
        if (kinds[entry->kind].keys & 1U << key && strncmp(word, key_names[key], length) == 0 &&
            word[length] == '=' && word[length + 1] && !entry->keys[key]) {
            set_key(entry, key, word + length + 1);
            return true;
        }
    }
    if (entry->kind == ENTRY_BUDGET)
        return entry_parse_limit(entry, word, error);
    FAIL(error, "\"%s\" does not belong here; an example of this kind of line: %s", word,
         kinds[entry->kind].example);
    return false;
}

static bool has_rule(const struct entry *entry)
{
    return rule_named(entry->subject) ||
           (entry->kind == ENTRY_SUPPRESS && strpbrk(entry->subject, "*?"));
}

static bool check_meaning(const struct entry *entry, GError **error)
{
    const char *example = kinds[entry->kind].example;
    if (entry->kind == ENTRY_FORMAT && !g_str_equal(entry->subject, BASELINE_FORMAT))
        FAIL(error,
             "this cudatrace reads format " BASELINE_FORMAT ", not %s; use a newer cudatrace",
             entry->subject);
    else if (entry->kind == ENTRY_GPU && !g_str_equal(entry->subject, "kernels") &&
             !g_str_equal(entry->subject, "calls"))
        FAIL(error, "gpu must be followed by kernels or calls, not \"%s\"", entry->subject);
    else if ((entry->kind == ENTRY_SUPPRESS || entry->kind == ENTRY_FINDING) && !has_rule(entry))
        FAIL(error, "there is no rule \"%s\"; an example of this kind of line: %s", entry->subject,
             example);
    else if (entry->keys[KEY_CODE] &&
             !text_matches(entry->keys[KEY_CODE], "^(0|-?[1-9]\\d*)$", G_REGEX_RAW))
        FAIL(error, "code must be an error's number, as in code=700, not \"%s\"",
             entry->keys[KEY_CODE]);
    else if (entry->kind == ENTRY_SUPPRESS && !(entry->reason && *entry->reason))
        FAIL(error, "a suppression needs its reason, as in: %s", example);
    else if (entry->kind != ENTRY_SUPPRESS && entry->reason)
        FAIL(error, "only a suppression has a reason; start a comment with #");
    else if (entry->kind == ENTRY_BUDGET && !entry->metrics)
        FAIL(error, "a budget needs a limit, as in: %s", example);
    return !*error;
}

static bool parse_words(struct entry *entry, char **words, GError **error)
{
    while (entry->kind < ENTRY_KIND_COUNT && !g_str_equal(kinds[entry->kind].name, *words))
        entry->kind++;
    if (entry->kind == ENTRY_KIND_COUNT) {
        FAIL(error,
             "a line must start with format, gpu, library, finding, suppress, budget or #, not "
             "\"%.60s\"",
             *words);
        return false;
    }
    char **places[] = {&entry->subject, &entry->version};
    for (unsigned i = 0; i < MIN(kinds[entry->kind].words, G_N_ELEMENTS(places)); i++) {
        if (!*++words || !**words || strchr(*words, '=')) {
            FAIL(error, "the line is incomplete; an example of this kind of line: %s",
                 kinds[entry->kind].example);
            return false;
        }
        *places[i] = g_strdup(*words);
    }
    while (*++words && parse_pair(entry, *words, error))
        continue;
    return !*error && check_meaning(entry, error);
}

/* A comment or a reason is free text, and starts at the first mark that is outside quotes. */
static char **split_words(const char *line, const char **rest)
{
    char **words = NULL;
    for (*rest = line + 1; **rest; ++*rest) {
        bool is_mark =
            g_ascii_isspace((*rest)[-1]) && (**rest == '#' || g_str_has_prefix(*rest, "because"));
        g_autofree char *before = is_mark ? g_strndup(line, (gsize)(*rest - line)) : NULL;
        if (before && g_shell_parse_argv(before, NULL, &words, NULL))
            return words;
    }
    return g_shell_parse_argv(line, NULL, &words, NULL) ? words : NULL;
}

struct entry *entry_parse(const char *line, GError **error)
{
    const char *rest = NULL;
    g_auto(GStrv) words = split_words(line, &rest);
    if (!words) {
        FAIL(error, "a quotation mark is not closed");
        return NULL;
    }
    struct entry *entry = entry_create(0, NULL);
    if (*rest == '#')
        entry->comment_after = g_strdup(rest);
    else if (*rest)
        entry->reason = g_strstrip(g_strdup(rest + strlen("because")));
    if (parse_words(entry, words, error))
        return entry;
    entry_destroy(entry);
    return NULL;
}

static void append_word(GString *text, const char *key, const char *value)
{
    g_autofree char *word = value ? text_shell_word(value) : NULL;
    if (word)
        g_string_append_printf(text, " %s%s%s", key, *key ? "=" : "", word);
}

static GString *describe_keys(const struct entry *entry, bool has_code)
{
    GString *text = g_string_new(kinds[entry->kind].name);
    append_word(text, "", entry->kind == ENTRY_GPU ? NULL : entry->subject);
    for (int key = 0; key < KEY_COUNT; key++)
        append_word(text, key_names[key], key != KEY_CODE || has_code ? entry->keys[key] : NULL);
    return text;
}

char *entry_topic(const struct entry *entry)
{
    return g_string_free(describe_keys(entry, false), FALSE);
}

static void append_limit(GString *text, enum cudatrace_metric metric, uint64_t limit)
{
    size_t unit = 0;
    for (; metric_is_bytes(metric) && limit && limit % 1024 == 0 && unit + 1 < G_N_ELEMENTS(units);
         unit++)
        limit /= 1024;
    g_string_append_printf(text, " %s=%" PRIu64 "%s", metric_name(metric), limit, units[unit]);
}

char *entry_text(const struct entry *entry)
{
    GString *text = describe_keys(entry, true);
    append_word(text, "", entry->kind == ENTRY_GPU ? entry->subject : entry->version);
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        if (entry->metrics & 1U << metric)
            append_limit(text, metric, entry->limits[metric]);
    }
    if (entry->reason)
        g_string_append_printf(text, " because %s", entry->reason);
    return g_string_free(text, FALSE);
}

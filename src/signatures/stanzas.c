/* GKeyFile would do but for two things: it has no line numbers, and no key that repeats. */
#include "signatures/stanzas.h"

#include <string.h>

#include "cuda/status.h"
#include "signatures/signature.h"
#include "support/error.h"
#include "support/lists.h"

#define BYTE_ORDER_MARK "\uFEFF"
#define KEYS \
    "message, title, cause, fix, example, near-miss, with, unless, rank, severity, " \
    "fault, retry, explains and same-as"

struct reading {
    const char *file;
    GPtrArray *signatures;
    unsigned line; /* that an error is about */
    GError **error;
};

static bool add_template(struct reading *reading, GPtrArray *templates, const char *text)
{
    struct template *template = template_create(text, reading->line, reading->error);
    if (template)
        g_ptr_array_add(templates, template);
    return template != NULL;
}

static bool add_alternatives(struct reading *reading, GPtrArray *templates, const char *value)
{
    g_auto(GStrv) alternatives = g_strsplit(value, " | ", -1);
    for (char **text = alternatives; *text; text++) {
        if (!add_template(reading, templates, g_strstrip(*text)))
            return false;
    }
    return true;
}

/* The index of `value` among `choices`, which end with NULL; or -1. */
static int choose(struct reading *reading, const char *value, const char *const *choices)
{
    for (int i = 0; choices[i]; i++) {
        if (g_str_equal(value, choices[i]))
            return i;
    }
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    FAIL(reading->error, "\"%s\" is not one of %s", value, list);
    return -1;
}

static bool set_same_as(struct reading *reading, struct signature *signature, const char *value)
{
    g_auto(GStrv) words = g_strsplit(value, " ", 2);
    int choice =
        choose(reading, words[0], (const char *[]){"status", "missing", "no-toolkit", NULL});
    if (choice < 0)
        return false;
    signature->same_as = (enum judged_cause)(JUDGED_STATUS + choice);
    g_free(signature->same_as_subject);
    signature->same_as_subject = wording_create(words[1] ?: "", reading->line);
    if (signature->same_as == JUDGED_STATUS && !status_named(words[1] ?: ""))
        FAIL(reading->error, "no status is named \"%s\"", words[1] ?: "");
    else if (signature->same_as == JUDGED_MISSING_LIBRARY && !words[1])
        FAIL(reading->error, "\"missing\" needs a library after it");
    return !*reading->error;
}

static GPtrArray *wordings_for(struct signature *signature, const char *key)
{
    const struct {
        const char *key;
        GPtrArray *wordings;
    } lists[] = {{"title", signature->titles},
                 {"cause", signature->causes},
                 {"fix", signature->fixes},
                 {"example", signature->examples},
                 {"near-miss", signature->near_misses}};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (g_str_equal(key, lists[i].key))
            return lists[i].wordings;
    }
    return NULL;
}

static bool set_value(struct reading *reading, struct signature *signature, const char *key,
                      char *value)
{
    static const char *const ranks[] = {"specific", "general", "consequence", "success", NULL};
    static const char *const severities[] = {"error", "warning", "note", NULL};
    GPtrArray *wordings = wordings_for(signature, key);
    if (wordings != signature->examples && wordings != signature->near_misses)
        g_strdelimit(value, "\n", ' ');
    if (!*value) {
        FAIL(reading->error, "%s has no value", key);
    } else if (wordings) {
        g_ptr_array_add(wordings, wording_create(value, reading->line));
    } else if (g_str_equal(key, "message")) {
        add_template(reading, signature->messages, value);
    } else if (g_str_equal(key, "unless")) {
        add_alternatives(reading, signature->vetoes, value);
    } else if (g_str_equal(key, "with")) {
        g_ptr_array_add(signature->conditions, LIST_OWNING(template_destroy));
        add_alternatives(reading, list_last(signature->conditions), value);
    } else if (g_str_equal(key, "rank")) {
        signature->rank = (enum signature_rank)choose(reading, value, ranks);
    } else if (g_str_equal(key, "severity")) {
        signature->severity = (enum signature_severity)choose(reading, value, severities);
    } else if (g_str_equal(key, "fault")) {
        signature->blame.fault = fault_owner_named(value);
        if (signature->blame.fault == FAULT_UNSTATED)
            FAIL(reading->error, "\"%s\" is not one of " FAULT_NAMES, value);
    } else if (g_str_equal(key, "retry")) {
        signature->blame.retry = retry_named(value);
        if (signature->blame.retry == RETRY_AS_USUAL)
            FAIL(reading->error, "\"%s\" is not one of " RETRY_NAMES, value);
    } else if (g_str_equal(key, "same-as")) {
        set_same_as(reading, signature, value);
    } else if (g_str_equal(key, "explains")) {
        g_auto(GStrv) rules = g_strsplit(value, " ", -1);
        for (char **rule = rules; *rule; rule++)
            g_ptr_array_add(signature->explained_rules, wording_create(*rule, reading->line));
    } else {
        FAIL(reading->error, "there is no key \"%s\"; the keys are " KEYS, key);
    }
    return !*reading->error;
}

static bool is_complete(struct reading *reading, const struct signature *signature)
{
    bool is_worded = signature->rank != RANK_SUCCESS && !signature->same_as;
    const struct {
        const char *key;
        const GPtrArray *values;
        bool is_wanted;
    } keys[] = {
        {"message", signature->messages, true},  {"title", signature->titles, is_worded},
        {"cause", signature->causes, is_worded}, {"fix", signature->fixes, is_worded},
        {"example", signature->examples, true},  {"near-miss", signature->near_misses, true}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys) && !*reading->error; i++) {
        if (keys[i].is_wanted && !keys[i].values->len)
            FAIL(reading->error, "[%s] has no %s", signature->rule, keys[i].key);
        else if (!keys[i].is_wanted && keys[i].values->len)
            FAIL(reading->error, "[%s] can have no %s", signature->rule, keys[i].key);
    }
    if (!*reading->error && signature->rank == RANK_SUCCESS &&
        (signature->conditions->len || signature->vetoes->len))
        FAIL(reading->error, "a stanza with rank = success can have no \"with\" and no \"unless\"");
    if (!*reading->error && signature->same_as &&
        (signature->rank || signature->severity || signature->explained_rules->len))
        FAIL(reading->error,
             "a stanza with same-as cannot set rank, severity or explains; cudatrace decides them");
    if (!*reading->error && !is_worded && (signature->blame.fault || signature->blame.retry))
        FAIL(reading->error, "[%s] has no title, so it can have no fault and no retry",
             signature->rule);
    return !*reading->error;
}

static bool start_stanza(struct reading *reading, const char *line)
{
    size_t length = strspn(line + 1, G_CSET_a_2_z G_CSET_DIGITS "-");
    if (!g_ascii_islower(line[1]) || !g_str_equal(line + 1 + length, "]")) {
        FAIL(reading->error, "a stanza starts with a rule's name in lower case, as in [my-rule]");
        return false;
    }
    g_autofree char *rule = g_strndup(line + 1, length);
    g_ptr_array_add(reading->signatures, signature_create(rule, reading->file, reading->line));
    return true;
}

/* `entry` is a line with those that continue it. */
static bool take_entry(struct reading *reading, char *entry)
{
    if (*entry == '[')
        return start_stanza(reading, entry);
    struct signature *signature = list_last(reading->signatures);
    char *sign = entry + strcspn(entry, "=\n");
    if (*sign != '=' || !signature) {
        FAIL(reading->error, signature ? "expected \"key = value\"" : "expected \"[rule]\"");
        return false;
    }
    *sign = '\0';
    return set_value(reading, signature, g_strstrip(entry), g_strstrip(sign + 1));
}

static bool take_lines(struct reading *reading, char **lines)
{
    g_autoptr(GString) entry = g_string_new(NULL);
    for (char **line = lines; *line;) {
        reading->line = (unsigned)(line - lines) + 1;
        g_string_assign(entry, g_strstrip(*line++));
        if (!entry->len || *entry->str == '#')
            continue;
        while (*entry->str != '[' && *line && g_ascii_isspace(**line) && *g_strstrip(*line)) {
            g_string_append_c(entry, '\n');
            g_string_append(entry, *line++);
        }
        if (!take_entry(reading, entry->str))
            return false;
    }
    FOR_EACH(const struct signature *, signature, reading->signatures) {
        reading->line = signature->line;
        if (!is_complete(reading, signature))
            return false;
    }
    return true;
}

GPtrArray *stanzas_read(const char *file, const char *text, GError **error)
{
    GError *problem = NULL;
    g_autoptr(GPtrArray) signatures = LIST_OWNING(signature_destroy);
    struct reading reading = {file, signatures, 0, &problem};
    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    /* Under ASan, g_strsplit would measure the rest of the text again for each line. */
    g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
    if (take_lines(&reading, lines))
        return g_steal_pointer(&signatures);
    g_propagate_prefixed_error(error, problem, "%s:%u: ", file, reading.line);
    return NULL;
}

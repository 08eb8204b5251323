#include "support/text.h"

#include <string.h>

#include "common/secrets.h"

char *text_clean(const char *bytes, gssize length)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, length);
    /* The shortest secret, with the sign before it, doubles when it is masked. */
    size_t capacity = 2 * strlen(valid) + 1;
    valid = g_realloc(valid, capacity);
    secrets_mask(valid, capacity);
    GString *clean = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool turns_text = (character >= 0x202a && character <= 0x202e) ||
                          (character >= 0x2066 && character <= 0x2069);
        if (turns_text)
            g_string_append_printf(clean, "\\u%04x", character);
        else if (g_unichar_iscntrl(character))
            g_string_append_printf(clean, "\\x%02x", character);
        else if (character == 0xfffe || character == 0xffff) /* XML has no place for these */
            g_string_append(clean, "\uFFFD");
        else
            g_string_append_unichar(clean, character);
    }
    return g_string_free(clean, FALSE);
}

char *text_clean_name(const char *bytes, size_t length)
{
    size_t capacity = 2 * length + NAME_TAG_SIZE + 1;
    g_autofree char *name = memcpy(g_malloc0(capacity), bytes, length);
    secrets_mask_name(name, capacity);
    return text_clean(name, -1);
}

/* GLib's has a no-break space, which nobody can search for. */
char *text_bytes(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024; unit++)
        amount /= 1024;
    int decimals = unit == 0 || amount >= 100 ? 0 : 1 + (amount < 10);
    return g_strdup_printf("%.*f %s", decimals, amount, bytes == 1 ? "byte" : units[unit]);
}

char *text_time(double unix_time)
{
    g_autoptr(GDateTime) time =
        unix_time > 0 && unix_time < 1e12 ? g_date_time_new_from_unix_utc((gint64)unix_time) : NULL;
    g_autofree char *seconds = time ? g_date_time_format(time, "%FT%T") : NULL;
    return time ? g_strdup_printf("%s.%03dZ", seconds, (int)((gint64)(unix_time * 1000) % 1000))
                : NULL;
}

char *text_duration(double seconds)
{
    static const struct {
        double below;
        double size;
        const char *name;
    } units[] = {
        {1e-3, 1e-6, "us"}, {1, 1e-3, "ms"},     {120, 1, "s"},
        {7200, 60, "min"},  {172800, 3600, "h"}, {G_MAXDOUBLE, 86400, "days"},
    };
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(units) && seconds >= units[i].below)
        i++;
    double amount = MAX(seconds, 0) / units[i].size;
    return g_strdup_printf("%.*f %s", amount < 9.95 ? 1 : 0, amount, units[i].name);
}

char *text_shell_word(const char *word)
{
    static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+=.,/:@%";
    return *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word);
}

char *text_shorten(const char *text, long length)
{
    if (g_utf8_strlen(text, -1) <= length)
        return g_strdup(text);
    g_autofree char *start = g_utf8_substring(text, 0, length);
    return g_strconcat(start, CUT_MARK, NULL);
}

const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

void text_append_item(GString *text, const char *separator, const char *format, ...)
{
    if (text->len > 0)
        g_string_append(text, separator);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
}

struct expression {
    const char *pattern;
    GRegexCompileFlags flags;
};

static guint hash_expression(const void *key)
{
    return g_str_hash(((const struct expression *)key)->pattern);
}

static gboolean are_same_expression(const void *left, const void *right)
{
    const struct expression *a = left;
    const struct expression *b = right;
    return a->flags == b->flags && g_str_equal(a->pattern, b->pattern);
}

static const GRegex *compiled(const char *pattern, GRegexCompileFlags flags)
{
    static GHashTable *cache;
    G_LOCK_DEFINE_STATIC(cache);
    struct expression key = {pattern, flags};
    G_LOCK(cache);
    if (!cache)
        cache = g_hash_table_new(hash_expression, are_same_expression);
    GRegex *regex = g_hash_table_lookup(cache, &key);
    if (!regex) {
        regex = g_regex_new(pattern, flags, 0, NULL);
        key.pattern = g_strdup(pattern);
        g_hash_table_insert(cache, g_memdup2(&key, sizeof key), regex);
    }
    G_UNLOCK(cache);
    return regex;
}

bool text_matches(const char *text, const char *pattern, GRegexCompileFlags flags)
{
    return g_regex_match(compiled(pattern, flags), text, 0, NULL);
}

char *text_match(const char *text, const char *pattern)
{
    const GRegex *regex = compiled(pattern, G_REGEX_RAW | G_REGEX_MULTILINE);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

char *text_replace(const char *text, const char *pattern, const char *replacement)
{
    return g_regex_replace(compiled(pattern, 0), text, -1, 0, replacement, 0, NULL);
}

void text_append_wrapped(GString *text, const char *lead, const char *words, long width)
{
    g_auto(GStrv) list = g_strsplit(words, " ", -1);
    long indentation = g_utf8_strlen(lead, -1);
    long column = indentation;
    g_string_append(text, lead);
    for (char **word = list; *word; word++) {
        long length = g_utf8_strlen(*word, -1);
        if (word != list && column + 1 + length > width) {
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

bool paths_share_folder(const char *a, const char *b)
{
    g_autofree char *folder_a = g_path_get_dirname(a);
    g_autofree char *folder_b = g_path_get_dirname(b);
    return g_str_equal(folder_a, folder_b);
}

char **library_path_entries(const char *library_path)
{
    return g_strsplit_set(library_path ? library_path : "", ":;", -1);
}

#include "support/demangle.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#define COMFORTABLE_LENGTH 64

char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

char *demangle(const char *name)
{
    /* A plain C name such as "f" would be read as a type. */
    char *readable = g_str_has_prefix(name, "_Z") ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    char *copy = g_strdup(readable ? readable : name);
    free(readable);
    return copy;
}

/* Where the last bracketed list opens, or the end if the name does not end in one. */
static size_t parameters_start(const char *name)
{
    const char *close = strrchr(name, ')');
    if (!close || strpbrk(close, ":>}"))
        return strlen(name);
    int depth = 0;
    for (const char *at = close; at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return (size_t)(at - name);
    }
    return strlen(name);
}

char *name_without_parameters(const char *name)
{
    size_t end = parameters_start(name);
    size_t start = g_str_has_prefix(name, "void ") && end > strlen("void ") ? strlen("void ") : 0;
    if (end - start <= COMFORTABLE_LENGTH || g_strstr_len(name, (gssize)end, "operator<"))
        return g_strndup(name + start, end - start);
    GString *folded = g_string_new(NULL);
    int depth = 0;
    for (const char *at = name + start; at < name + end; at++) {
        if (*at == '<' && depth++ == 0)
            g_string_append(folded, "<...");
        if (*at == '>' && depth > 0)
            depth--;
        if (depth == 0)
            g_string_append_c(folded, *at);
    }
    return g_string_free(folded, FALSE);
}

char *name_of_frame(const char *name)
{
    g_autofree char *plain = name_without_parameters(name);
    if (!strstr(plain, "::{lambda"))
        return g_steal_pointer(&plain);
    g_autoptr(GRegex) noise =
        g_regex_new("\\((?!anonymous)[^()]*\\)( const)?|::operator\\(\\)", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(noise, plain, -1, 0, "", 0, NULL);
}

char *name_for_headline(const char *name)
{
    if (strlen(name) > COMFORTABLE_LENGTH)
        return name_without_parameters(name);
    return g_strdup(g_str_has_prefix(name, "void ") ? name + strlen("void ") : name);
}

GPtrArray *name_parameters(const char *name)
{
    const char *start = name + parameters_start(name);
    if (!*start)
        return NULL;
    GPtrArray *types = g_ptr_array_new_with_free_func(g_free);
    int depth = 0;
    for (const char *at = start++; *at; at++) {
        depth += strchr("(<{[", *at) ? 1 : 0;
        depth -= strchr(")>}]", *at) ? 1 : 0;
        if (depth > 1 || (depth == 1 && *at != ','))
            continue;
        if (at > start)
            g_ptr_array_add(types, g_strstrip(g_strndup(start, (size_t)(at - start))));
        start = at + 1;
    }
    return types;
}

char *name_qualified(const char *name)
{
    g_autoptr(GString) plain = g_string_new(name);
    g_string_replace(plain, "(anonymous namespace)::", "", 0);
    g_string_replace(plain, "<unnamed>::", "", 0);
    const char *end = plain->str + strcspn(plain->str, "<(");
    const char *start = end;
    while (start > plain->str &&
           (g_ascii_isalnum(start[-1]) || start[-1] == '_' || start[-1] == ':'))
        start--;
    return g_strndup(start, (size_t)(end - start));
}

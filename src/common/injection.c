#include "common/injection.h"

#include <stdlib.h>
#include <string.h>

#include "common/function_class.h"

#define QUOTED(number) #number
#define SPELLED(number) QUOTED(number)

static bool take(const char **at, const char *word)
{
    bool is_there = strncmp(*at, word, strlen(word)) == 0;
    *at += is_there ? strlen(word) : 0;
    return is_there;
}

/* 0 if there is no number, or it is too large. */
static uint64_t take_number(const char **at)
{
    uint64_t number = **at >= '0' && **at <= '9' ? strtoull(*at, (char **)at, 10) : 0;
    return number <= INT32_MAX ? number : 0;
}

static bool ends_part(const char *at)
{
    return !*at || *at == ':' || *at == ' ';
}

static bool take_when(const char **at, struct injection *injection)
{
    injection->first = injection->last = take_number(at);
    bool has_last = take(at, "..");
    if (has_last)
        injection->last = take_number(at);
    if (take(at, "+")) {
        injection->step = ends_part(*at) ? 1 : take_number(at);
        injection->last = has_last ? injection->last : UINT64_MAX;
    }
    return ends_part(*at) && injection->first && injection->step &&
           injection->last >= injection->first;
}

static const char *take_settings(const char **at, struct injection *injection)
{
    while (take(at, ":")) {
        if (take(at, "error=")) {
            injection->error = (int32_t)take_number(at);
            if (!injection->error || !ends_part(*at))
                return "error= takes a status code above 0";
        } else if (!take(at, "when=")) {
            return "only :error=CODE and :when=N can follow the names of the functions";
        } else if (!take_when(at, injection)) {
            return "when= takes FIRST[..LAST][+[STEP]], counting from 1";
        }
    }
    return injection->error ? NULL : "it needs :error=CODE";
}

static const char *add_each(struct injections *injections, const char *names, const char *end,
                            const struct injection *settings)
{
    for (size_t length = 0; names <= end; names += length + 1) {
        length = strcspn(names, ",: ");
        if (length == 0 || length >= sizeof settings->function)
            return "it must start with the name of a function";
        if (injections->count == MAX_INJECTIONS)
            return "at most " SPELLED(MAX_INJECTIONS) " functions can be named";
        struct injection *added = &injections->items[injections->count++];
        *added = *settings;
        memcpy(added->function, names, length);
    }
    return NULL;
}

const char *injections_parse(struct injections *injections, const char *text)
{
    const char *problem = NULL;
    while (!problem && *(text += strspn(text, " "))) {
        struct injection settings = {.first = 1, .last = UINT64_MAX, .step = 1};
        take(&text, "inject=");
        const char *names = text;
        const char *end = text += strcspn(text, ": ");
        problem = take_settings(&text, &settings) ?: add_each(injections, names, end, &settings);
    }
    return problem;
}

bool injection_names(const char *pattern, const char *function)
{
    if (*pattern != '_')
        take(&function, "__");
    return function_name_matches(function, pattern);
}

bool injection_is_due(const struct injection *injection, uint64_t call)
{
    return call >= injection->first && call <= injection->last &&
           (call - injection->first) % injection->step == 0;
}

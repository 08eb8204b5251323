#include "base/handover.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/real_functions.h"
#include "base/sandbox.h"
#include "common/joined_text.h"
#include "common/path.h"
#include "common/variables.h"

/* HIDDEN CUDATRACE_X=VALUE is a setting. HIDDEN LD_X=N says that only the first N bytes of LD_X
 * were given, or with UNSET that it was not given at all. */
#define HIDDEN VARIABLE_PREFIX "HIDDEN_"
#define UNSET (-1)
#define MAX_SETTINGS (MAX_HANDED_OVER - 8)
#define ROOM_FOR_NAMES 256

static struct {
    char *entries[MAX_SETTINGS + 1]; /* each as a child gets it, with HIDDEN in front */
    size_t count;
    char text[8 * PATH_MAX];
    size_t length;
} kept;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_named(const char *entry, const char *name, size_t length)
{
    return strncmp(entry, name, length) == 0 && entry[length] == '=';
}

/* The loader takes the last of several. */
static char **find_last(char *const *environment, const char *name, size_t length)
{
    char *const *last = NULL;
    for (; environment && *environment; environment++)
        last = is_named(*environment, name, length) ? environment : last;
    return (char **)last;
}

const char *handover_find(char *const *environment, const char *name)
{
    char **entry = find_last(environment, name, strlen(name));
    return entry ? *entry + strlen(name) + 1 : NULL;
}

const char *handover_setting(const char *name)
{
    for (size_t i = 0; i < kept.count; i++) {
        const char *setting = kept.entries[i] + strlen(HIDDEN);
        if (is_named(setting, name, strlen(name)))
            return setting + strlen(name) + 1;
    }
    return NULL;
}

static void keep(const char *setting)
{
    size_t size = strlen(HIDDEN) + strlen(setting) + 1;
    const char *sign = strchr(setting, '=');
    if (!sign || !sign[1] || kept.count == MAX_SETTINGS || size > sizeof kept.text - kept.length)
        return;
    kept.entries[kept.count++] = kept.text + kept.length;
    stpcpy(stpcpy(kept.text + kept.length, HIDDEN), setting);
    kept.length += size;
}

/* The bytes are wiped too, for /proc/self/environ. */
static void wipe(char *text)
{
    memset(text, 0, strlen(text));
}

static void restore_loader_variable(const char *instruction)
{
    size_t length = strcspn(instruction, "=");
    char **entry = instruction[length] ? find_last(environ, instruction, length) : NULL;
    long given = entry ? strtol(instruction + length + 1, NULL, 10) : 0;
    if (entry && given == UNSET)
        wipe(*entry);
    else if (entry && given >= 0 && (size_t)given < strlen(*entry + length + 1))
        wipe(*entry + length + 1 + given);
}

void handover_take(void)
{
    bool has_hidden = false;
    for (char **entry = environ; *entry; entry++) {
        if (!starts_with(*entry, VARIABLE_PREFIX))
            continue;
        bool is_hidden = starts_with(*entry, HIDDEN);
        const char *plain = *entry + (is_hidden ? strlen(HIDDEN) : 0);
        if (starts_with(plain, VARIABLE_PREFIX))
            keep(plain);
        else
            restore_loader_variable(plain);
        if (is_hidden)
            wipe(*entry);
        has_hidden |= is_hidden;
    }
    char **end = environ;
    for (char **entry = environ; has_hidden && *entry; entry++) {
        char *variable = *entry;
        *entry = NULL;
        if (*variable)
            *end++ = variable;
    }
}

const char *handover_preload(void)
{
    static const char *path;
    Dl_info own;
    if (!path)
        path = real_functions.dladdr((void *)handover_preload, &own) ? own.dli_fname : "";
    return path;
}

static bool has_entry(const char *list, const char *entry, size_t length)
{
    for (const char *at = list; at && (at = memmem(at, strlen(at), entry, length)); at++) {
        if ((at == list || strchr(": ", at[-1])) && (!at[length] || strchr(": ", at[length])))
            return true;
    }
    return false;
}

/* LD_PRELOAD splits at spaces, so a path that has one is found through LD_LIBRARY_PATH. */
static bool needs_search_path(void)
{
    return strchr(handover_preload(), ' ');
}

static size_t length_of_folder(void)
{
    return (size_t)(path_file_name(handover_preload()) - 1 - handover_preload());
}

static bool is_loadable(const char *path)
{
    KEEP_ERRNO;
    return !strchr(path, '/') || strcmp(path, handover_preload()) == 0 ||
           !sandbox_allows(NEED_OPENING) || access(path, R_OK) == 0;
}

/* Another copy will do, as under a `run` of another install. */
static bool lists_preload(char *const *environment)
{
    for (const char *entry = handover_find(environment, "LD_PRELOAD") ?: ""; *entry;) {
        size_t length = strcspn(entry, ": ");
        char path[length + 1];
        *(char *)mempcpy(path, entry, length) = '\0';
        if (strcmp(path_file_name(path), PRELOAD_FILE_NAME) == 0 && is_loadable(path))
            return true;
        entry += length + strspn(entry + length, ": ");
    }
    return false;
}

static bool lacks_search_path(char *const *environment)
{
    return needs_search_path() && !has_entry(handover_find(environment, "LD_LIBRARY_PATH"),
                                             handover_preload(), length_of_folder());
}

bool handover_has_preload(char *const *environment)
{
    return lists_preload(environment) && !lacks_search_path(environment);
}

size_t handover_text_size(char *const *given)
{
    return strlen(handover_find(given, "LD_PRELOAD") ?: "") +
           strlen(handover_find(given, "LD_LIBRARY_PATH") ?: "") + strlen(handover_preload()) +
           ROOM_FOR_NAMES;
}

static struct joined_text begin_entry(const struct handover *handover, const char *prefix,
                                      const char *name)
{
    struct joined_text text =
        joined_text_start(handover->text, (size_t)(handover->text_end - handover->text), prefix);
    joined_text_add(&text, name);
    joined_text_add(&text, "=");
    return text;
}

static void end_entry(struct handover *handover, const struct joined_text *text)
{
    handover->entries[handover->count++] = handover->text;
    handover->text = text->end + 1;
}

static void add_hidden_number(struct handover *handover, const char *name, long number)
{
    struct joined_text text = begin_entry(handover, HIDDEN, name);
    joined_text_add_number(&text, number);
    end_entry(handover, &text);
}

static void append_to_list(struct handover *handover, char *const *given, const char *name,
                           const char *entry, size_t length)
{
    const char *list = handover_find(given, name);
    struct joined_text text = begin_entry(handover, "", name);
    joined_text_add(&text, list ?: "");
    joined_text_add(&text, list && *list ? ":" : "");
    joined_text_add_part(&text, entry, length);
    end_entry(handover, &text);
    add_hidden_number(handover, name, list ? (long)strlen(list) : UNSET);
}

void handover_add_tracing(struct handover *handover, char *const *given)
{
    const char *entry =
        needs_search_path() ? path_file_name(handover_preload()) : handover_preload();
    if (!lists_preload(given))
        append_to_list(handover, given, "LD_PRELOAD", entry, strlen(entry));
    if (lacks_search_path(given))
        append_to_list(handover, given, "LD_LIBRARY_PATH", handover_preload(), length_of_folder());
    /* Whoever passes the registry on has chosen the other settings too. */
    if (*(handover_find(given, VARIABLE_REGISTRY) ?: ""))
        return;
    for (size_t i = 0; i < kept.count; i++) {
        const char *setting = kept.entries[i] + strlen(HIDDEN);
        size_t length = strcspn(setting, "=");
        char **visible = find_last(given, setting, length);
        if ((!visible || !(*visible)[length + 1]) && !starts_with(setting, HANDED_SANDBOX))
            handover->entries[handover->count++] = kept.entries[i];
    }
}

void handover_add_sandbox(struct handover *handover, unsigned forbidden)
{
    add_hidden_number(handover, HANDED_SANDBOX, forbidden);
}

void handover_merge(const struct handover *handover, char *const *given, char **merged)
{
    size_t count = 0;
    for (; given && given[count]; count++)
        merged[count] = given[count];
    merged[count] = NULL;
    for (size_t i = 0; i < handover->count; i++) {
        char *entry = handover->entries[i];
        char **replaced = find_last(merged, entry, strcspn(entry, "="));
        *(replaced ?: &merged[count++]) = entry;
        merged[count] = NULL;
    }
}

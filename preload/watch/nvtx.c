#include "watch/nvtx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "arch/arch.h"
#include "base/real_functions.h"
#include "common/abi.h"
#include "common/hash.h"
#include "process/series_end.h"
#include "store/session.h"

#define INJECTION_VARIABLE "NVTX_INJECTION64_PATH"
#define RANGE_CAPACITY 64
#define NAME_SIZE 120
#define DOMAIN_SIZE 32
#define MAX_KEPT_BYTES ((size_t)16 << 20)
#define DOMAIN_CAPACITY 256
#define RECENT_NAMES 8192

struct range {
    const char *domain; /* its handle is its name; NULL for the default one */
    uint64_t start;
    const char *registered_name; /* which lasts; or NULL */
    char copied_name[NAME_SIZE];
};

static bool is_offered;
static __thread bool is_offered_to_caller;

const char *nvtx_offer_to_caller(const char *name)
{
    Dl_info own;
    if (strcmp(name, INJECTION_VARIABLE) != 0 || session_is_off() ||
        !real_functions.dladdr((void *)nvtx_offer_injection, &own))
        return NULL;
    is_offered_to_caller = true;
    return own.dli_fname;
}

/* setenv would not do: bash has its own, which is not ready before its main. */
void nvtx_offer_injection(void)
{
    Dl_info own;
    if (!real_functions.dladdr((void *)nvtx_offer_injection, &own))
        return;
    const char *present = getenv(INJECTION_VARIABLE);
    is_offered = !present || strcmp(present, own.dli_fname) == 0;
    if (present) {
        if (!is_offered)
            writer_note_gap("nvtx-taken", present);
        return;
    }
    size_t count = 0;
    while (environ[count])
        count++;
    size_t size = sizeof INJECTION_VARIABLE + strlen(own.dli_fname) + 1;
    LOCKED;
    char **variables = guard_allocate((count + 2) * sizeof *variables + size);
    if (!variables)
        return;
    memcpy(variables, environ, count * sizeof *variables);
    variables[count] = (char *)&variables[count + 2];
    snprintf(variables[count], size, INJECTION_VARIABLE "=%s", own.dli_fname);
    environ = variables;
}

static void copy_name(char *name, int type, const void *text)
{
    char narrow[NAME_SIZE + 1] = "";
    const wchar_t *wide = text && type == NVTX_TEXT_WIDE ? text : L"";
    for (size_t i = 0; wide[i] && i < NAME_SIZE; i++)
        narrow[i] = (char)(wide[i] < 0x80 ? wide[i] : '?');
    secrets_copy(name, NAME_SIZE, text && type == NVTX_TEXT_ASCII ? text : narrow);
}

static const char *name_of(const struct range *range)
{
    return range->registered_name ?: range->copied_name;
}

static size_t name_length(const struct range *range)
{
    return strnlen(name_of(range), NAME_SIZE - 1);
}

static size_t domain_length(const struct range *range)
{
    return range->domain ? strnlen(range->domain, DOMAIN_SIZE) : 0;
}

/* Reads the clock for its start or its end. */
static void record_range(struct thread *thread, struct range *range, bool has_ended)
{
    size_t size = CUDATRACE_PADDED(sizeof(struct cudatrace_range) + domain_length(range) + 1 +
                                   name_length(range) + 1);
    bool was_busy = guard_is_busy();
    if (!was_busy)
        guard_enter(STACK_POSITION);
    series_end(thread);
    if (!has_ended)
        range->start = arch_ticks();
    uint64_t end = has_ended ? arch_ticks() : 0;
    struct cudatrace_range *record = ring_reserve(&thread->ring, size);
    if (record) {
        memset(record, 0, size);
        *record = (struct cudatrace_range){0, thread->shared->thread, range->start, end};
        char *domain_end = mempcpy(record + 1, range->domain ?: "", domain_length(range));
        memcpy(domain_end + 1, name_of(range), name_length(range));
        chunk_commit(&thread->ring, CUDATRACE_COMMIT(CUDATRACE_RECORD_RANGE, size));
    }
    if (!was_busy)
        guard_leave();
}

HOT static int push(const char *domain, int type, const void *text)
{
    struct thread *thread = guard_is_busy() ? NULL : thread_current();
    if (thread && !thread->ranges) {
        LOCKED;
        thread->ranges = guard_allocate(RANGE_CAPACITY * sizeof *thread->ranges);
    }
    if (thread && thread->ranges && thread->history.range_count++ < RANGE_CAPACITY) {
        struct range *range = &thread->ranges[thread->history.range_count - 1];
        thread->history.engine_run.last_range = thread->history.range_count;
        range->domain = domain;
        range->start = 0;
        range->registered_name = type == NVTX_TEXT_REGISTERED ? text : NULL;
        if (!range->registered_name)
            copy_name(range->copied_name, type, text);
        if (is_offered)
            record_range(thread, range, false);
    } else if (thread) {
        writer_note_full("nested NVTX ranges", false);
    }
    /* This is what the program gets with no tool. */
    return NVTX_DEPTH_NOT_TRACKED;
}

HOT static int push_in_domain(const char *domain, const struct nvtx_attributes *attributes)
{
    return push(domain, attributes ? attributes->text_type : 0,
                attributes ? attributes->text : NULL);
}

static int push_attributes(const struct nvtx_attributes *attributes)
{
    return push_in_domain(NULL, attributes);
}

static int push_ascii(const char *text)
{
    return push(NULL, NVTX_TEXT_ASCII, text);
}

static int push_wide(const wchar_t *text)
{
    return push(NULL, NVTX_TEXT_WIDE, text);
}

/* Each domain has a stack of its own. */
HOT static int pop_in_domain(const char *domain)
{
    struct thread *thread = guard_is_busy() ? NULL : thread_if_known();
    unsigned count = thread ? thread->history.range_count : 0;
    unsigned found = count;
    while (found > 0 && found <= RANGE_CAPACITY && thread->ranges[found - 1].domain != domain)
        found--;
    if (found > 0 && count <= RANGE_CAPACITY) {
        if (is_offered)
            record_range(thread, &thread->ranges[found - 1], true);
        if (found < count)
            memmove(&thread->ranges[found - 1], &thread->ranges[found],
                    (count - found) * sizeof *thread->ranges);
    }
    if (found > 0)
        thread->history.range_count--;
    return NVTX_DEPTH_NOT_TRACKED;
}

void nvtx_end_ranges_since(struct thread *thread, uint64_t start)
{
    unsigned *count = &thread->history.range_count;
    while (*count > 0 && *count <= RANGE_CAPACITY && thread->ranges[*count - 1].start >= start)
        record_range(thread, &thread->ranges[--*count], true);
}

static int pop(void)
{
    return pop_in_domain(NULL);
}

static const char *register_text(UNUSED const char *domain, const char *text)
{
    static size_t kept_bytes;
    /* TensorRT registers its layers' names again for each context. */
    static const char *recent[RECENT_NAMES];
    if (session_is_off() || !text)
        return "...";
    char name[NAME_SIZE];
    copy_name(name, NVTX_TEXT_ASCII, text);
    LOCKED;
    const char **place = &recent[hash_text(HASH_START, name) % RECENT_NAMES];
    if (*place && strcmp(*place, name) == 0)
        return *place;
    size_t size = strlen(name) + 1;
    char *copy = kept_bytes < MAX_KEPT_BYTES ? guard_allocate(size) : NULL;
    if (!copy) {
        writer_note_full("NVTX names", false);
        return "...";
    }
    kept_bytes += NAME_SIZE;
    return *place = memcpy(copy, name, size);
}

static const char *create_domain(const char *name)
{
    static const char *domains[DOMAIN_CAPACITY];
    char kept[NAME_SIZE];
    copy_name(kept, NVTX_TEXT_ASCII, name);
    LOCKED;
    for (size_t i = 0; name && i < DOMAIN_CAPACITY; i++) {
        if (!domains[i])
            return domains[i] = register_text(NULL, name);
        if (strcmp(domains[i], kept) == 0)
            return domains[i];
    }
    if (name)
        writer_note_full("NVTX domains", false);
    return NULL;
}

struct nvtx_callbacks {
    size_t size;
    int (*get_table)(int module, void ****table, unsigned *count);
};

static void install(const struct nvtx_callbacks *callbacks, int module, unsigned id, void *function)
{
    void ***table = NULL;
    unsigned count = 0;
    if (callbacks->get_table(module, &table, &count) && id < count && table[id])
        *table[id] = function;
}

typedef const void *table_finder(uint32_t id);

/* Each copy of NVTX in the process calls this at its first use. */
EXPORTED int InitializeInjectionNvtx2(table_finder *find_table);
EXPORTED int InitializeInjectionNvtx2(table_finder *find_table)
{
    /* A program that is linked with another tool means that tool's. */
    bool is_meant = is_offered || is_offered_to_caller;
    is_offered_to_caller = false;
    if (!is_meant) {
        int (*next)(table_finder *) = dlsym(RTLD_NEXT, "InitializeInjectionNvtx2");
        return next ? next(find_table) : 0;
    }
    const struct nvtx_callbacks *callbacks = find_table(NVTX_TABLE_CALLBACKS);
    if (!callbacks)
        return 0;
    install(callbacks, NVTX_MODULE_CORE, NVTX_PUSH_EX, push_attributes);
    install(callbacks, NVTX_MODULE_CORE, NVTX_PUSH_ASCII, push_ascii);
    install(callbacks, NVTX_MODULE_CORE, NVTX_PUSH_WIDE, push_wide);
    install(callbacks, NVTX_MODULE_CORE, NVTX_POP, pop);
    install(callbacks, NVTX_MODULE_DOMAINS, NVTX_DOMAIN_PUSH, push_in_domain);
    install(callbacks, NVTX_MODULE_DOMAINS, NVTX_DOMAIN_POP, pop_in_domain);
    install(callbacks, NVTX_MODULE_DOMAINS, NVTX_DOMAIN_REGISTER_ASCII, register_text);
    install(callbacks, NVTX_MODULE_DOMAINS, NVTX_DOMAIN_CREATE_ASCII, create_domain);
    return 1;
}

size_t nvtx_write_ranges(const struct thread *thread, char text[RANGES_TEXT_SIZE])
{
    unsigned count = thread->history.range_count;
    count = count < RANGE_CAPACITY ? count : RANGE_CAPACITY;
    unsigned first = count;
    for (size_t needed = 1; first > 0; first--) {
        const struct range *range = &thread->ranges[first - 1];
        needed += domain_length(range) + name_length(range) + 2;
        if (needed > RANGES_TEXT_SIZE)
            break;
    }
    char *at = text;
    for (const struct range *range = thread->ranges + first; first++ < count; range++) {
        at = mempcpy(at, range->domain ?: "", domain_length(range));
        *at++ = '\t';
        at = mempcpy(at, name_of(range), name_length(range));
        *at++ = '\n';
    }
    *at = '\0';
    return (size_t)(at - text);
}

void nvtx_describe(const struct thread *thread, struct record_builder *details)
{
    char text[RANGES_TEXT_SIZE];
    if (thread->history.range_count && nvtx_write_ranges(thread, text))
        fields_add(details, FIELD_ranges, "%s", text);
}

void nvtx_describe_ended(const struct thread *thread, unsigned depth, struct record_builder *record)
{
    const struct range *range = depth ? &thread->ranges[depth - 1] : NULL;
    if (range)
        fields_add(record, FIELD_ranges, "%.*s\t%.*s\n", (int)domain_length(range),
                   range->domain ?: "", (int)name_length(range), name_of(range));
}

#include "failures.h"

#include "arguments.h"
#include "driver.h"
#include "last_error.h"
#include "objects.h"
#include "stack.h"

#define SITE_CAPACITY 1024
#define FIRST_FEW 4
#define DETAILS_SIZE 1792
#define OCCURRENCE_SIZE (sizeof(struct cudatrace_occurrence) + MAX_CALL_SIZE + DETAILS_SIZE)

struct site_key {
    struct function *function;
    uint64_t place;
    uintptr_t kernel;
    int32_t result;
    uint32_t origin; /* for a read of the last error, the site that left it */
};

struct site {
    struct site_key key;
    struct cudatrace_site *shared;
    void *latest;
    void *next_success;
    struct site *next_awaiting;
    bool is_awaiting;
};

struct occurrence {
    _Alignas(uint64_t) char bytes[OCCURRENCE_SIZE];
    struct record_builder details;
};

static struct site sites[SITE_CAPACITY];
static size_t site_count;
static bool has_noted_gap;

void failures_reset(void)
{
    for (size_t i = 0; i < site_count; i++)
        sites[i].key.function->awaiting_success = NULL;
    site_count = 0;
    has_noted_gap = false;
}

static struct site *find_site(const struct site_key *key)
{
    for (size_t i = site_count; i-- > 0;) {
        const struct site_key *known = &sites[i].key;
        if (known->place == key->place && known->function == key->function &&
            known->kernel == key->kernel && known->result == key->result &&
            known->origin == key->origin)
            return &sites[i];
    }
    return NULL;
}

static struct site *add_site(const struct site_key *key, uint64_t ticks)
{
    struct cudatrace_site record = {
        .commit = CUDATRACE_COMMIT(CUDATRACE_RECORD_SITE, sizeof record),
        .id = (uint32_t)site_count + 1,
        .first = ticks,
    };
    struct cudatrace_site *shared =
        site_count < SITE_CAPACITY ? writer_keep(BUDGET_FAILURES, &record) : NULL;
    if (shared) {
        sites[site_count] = (struct site){.key = *key, .shared = shared};
        return &sites[site_count++];
    }
    if (!has_noted_gap)
        writer_note_gap("too-many-failures", "");
    has_noted_gap = true;
    return NULL;
}

static bool is_familiar(const struct site_key *key)
{
    LOCKED;
    const struct site *site = find_site(key);
    return site && site->shared->count >= FIRST_FEW;
}

/* Some programs ask a getter in a hot loop and expect a no. Its stack is not worth 16 us. */
static bool is_getter(const struct call *call)
{
    return call->function->class <= CLASS_QUIET && call->origin == ORIGIN_HOOK;
}

/* CUPTI calls us from inside the driver, which a runtime had called. */
static uint32_t runtime_on_stack(const struct stack *stack)
{
    LOCKED;
    for (unsigned i = 0; i < stack->count; i++) {
        const struct object *object = objects_find(stack->frames[i]);
        enum cuda_library library = object ? object->name.library : CUDA_LIBRARY_NONE;
        if (object && library != CUDA_LIBRARY_CUPTI && library != CUDA_LIBRARY_DRIVER)
            return object->id;
    }
    return 0;
}

static void occurrence_init(struct occurrence *occurrence, const struct cudatrace_call *record,
                            const struct stack *stack)
{
    char *call = occurrence->bytes + sizeof(struct cudatrace_occurrence);
    size_t call_size = CUDATRACE_COMMIT_SIZE(record->commit);
    memcpy(call, record, call_size);
    fields_init(&occurrence->details, call + call_size, DETAILS_SIZE, CUDATRACE_RECORD_DETAILS,
                record->thread, record->end);
    stack_add_field(&occurrence->details, stack);
}

static void occurrence_finish(struct occurrence *occurrence, enum cudatrace_record_kind kind,
                              const struct site *site)
{
    size_t size = (size_t)(occurrence->details.data - occurrence->bytes);
    size += fields_finish(&occurrence->details);
    *(struct cudatrace_occurrence *)occurrence->bytes = (struct cudatrace_occurrence){
        .commit = CUDATRACE_COMMIT(kind, size),
        .site = site ? site->shared->id : 0,
        .number = site ? site->shared->count : 0,
    };
}

static void replace(void **slot, const struct occurrence *occurrence)
{
    if (!*slot)
        *slot = writer_keep_vacant(BUDGET_FAILURES, OCCURRENCE_SIZE);
    if (*slot)
        writer_fill(*slot, occurrence->bytes);
}

/* Returns the site's id, or 0. */
static uint32_t store_failure(const struct site_key *key, struct occurrence *occurrence,
                              uint64_t ticks)
{
    LOCKED;
    struct site *site = find_site(key);
    if (!site)
        site = add_site(key, ticks);
    if (!site) {
        occurrence_finish(occurrence, CUDATRACE_RECORD_FAILURE, NULL);
        writer_emit(BUDGET_NONE, occurrence->bytes);
        return 0;
    }
    site->shared->last = ticks;
    site->shared->count++;
    occurrence_finish(occurrence, CUDATRACE_RECORD_FAILURE, site);
    if (site->shared->count <= FIRST_FEW)
        writer_emit(BUDGET_FAILURES, occurrence->bytes);
    else
        replace(&site->latest, occurrence);

    if (!site->is_awaiting && !last_error_is_read_by(key->function)) {
        site->is_awaiting = true;
        site->next_awaiting = key->function->awaiting_success;
        __atomic_store_n(&key->function->awaiting_success, site, __ATOMIC_RELAXED);
    }
    return site->shared->id;
}

void failures_record(struct thread *thread, const struct call *call, struct cudatrace_call *record)
{
    struct stack stack = {0};
    struct site_key key = {call->function, call->caller, call_kernel(call), call->result, 0};
    if (is_getter(call))
        key.place ^= thread->shared->calls[0].caller << 1;
    if (!is_getter(call) || !is_familiar(&key))
        stack_capture(&stack);
    if (!is_getter(call))
        key.place = stack_hash(&stack);
    if (call->origin == ORIGIN_CUPTI)
        record->provider = runtime_on_stack(&stack);

    struct occurrence occurrence;
    occurrence_init(&occurrence, record, &stack);
    if (last_error_is_read_by(call->function))
        key.origin = last_error_describe(thread, call, record, &occurrence.details);
    driver_describe_limits(call, record, &occurrence.details);

    uint32_t site = store_failure(&key, &occurrence, record->end);
    last_error_note_failure(thread, call, record, site);
}

void failures_record_success(const struct call *call, const struct cudatrace_call *record)
{
    struct stack stack = {0};
    if (!is_getter(call))
        stack_capture(&stack);
    struct occurrence occurrence;
    occurrence_init(&occurrence, record, &stack);

    LOCKED;
    struct site *site =
        __atomic_exchange_n(&call->function->awaiting_success, NULL, __ATOMIC_RELAXED);
    for (; site; site = site->next_awaiting) {
        site->is_awaiting = false;
        occurrence_finish(&occurrence, CUDATRACE_RECORD_NEXT_SUCCESS, site);
        replace(&site->next_success, &occurrence);
    }
}

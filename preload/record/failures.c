#include "record/failures.h"

#include <string.h>

#include "process/origins.h"
#include "process/python_callers.h"
#include "process/scopes.h"
#include "process/triage.h"
#include "record/failure_lines.h"
#include "record/fault_state.h"
#include "store/publisher.h"
#include "watch/captures.h"
#include "watch/code_images.h"
#include "watch/contexts.h"
#include "watch/cudnn_descriptors.h"
#include "watch/holdings.h"
#include "watch/last_error.h"
#include "watch/launch_limits.h"
#include "watch/library_reasons.h"
#include "watch/nvtx.h"
#include "watch/resources.h"

#define SITE_CAPACITY 1024
#define FIRST_FEW 4
#define SUCCESS_SIZE 2048

struct site_key {
    struct function *function;
    uint64_t place;
    uintptr_t kernel;
    int32_t result;
    uint32_t left_by; /* for a read of the last error, the site that left it */
    uint32_t scope;
    bool is_injected;
};

struct site {
    struct site_key key;
    struct cudatrace_site *shared;
    void *latest;
    void *next_success;
    struct site *next_awaiting;
    bool is_awaiting;
};

static struct site sites[SITE_CAPACITY];
static size_t site_count;

void failures_reset(void)
{
    for (size_t i = 0; i < site_count; i++)
        sites[i].key.function->awaiting_success = NULL;
    site_count = 0;
}

static struct site *find_site(const struct site_key *key)
{
    for (size_t i = site_count; i-- > 0;) {
        const struct site_key *known = &sites[i].key;
        if (known->place == key->place && known->function == key->function &&
            known->kernel == key->kernel && known->result == key->result &&
            known->left_by == key->left_by && known->scope == key->scope &&
            known->is_injected == key->is_injected)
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
        site_count < SITE_CAPACITY ? writer_keep(ALLOTMENT_FAILURES, &record) : NULL;
    if (shared) {
        sites[site_count] = (struct site){.key = *key, .shared = shared};
        return &sites[site_count++];
    }
    writer_note_gap_once("too-many-failures");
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
    return call->function->class <= CLASS_QUIET && call->witness == SEEN_BY_HOOK;
}

static void finish(struct occurrence *occurrence, enum cudatrace_record_kind kind,
                   const struct site *site)
{
    occurrence_finish(occurrence, kind, site ? site->shared->id : 0,
                      site ? site->shared->count : 0);
}

static void replace(void **slot, const struct occurrence *occurrence)
{
    if (!*slot)
        *slot = writer_keep_vacant(ALLOTMENT_FAILURES, occurrence->capacity);
    if (*slot)
        writer_fill(*slot, occurrence->bytes);
}

/* Returns the site's id, or 0; and in `*count`, which stays 0 without a site, how often it has
 * failed. */
static uint32_t store_failure(const struct site_key *key, struct occurrence *occurrence,
                              uint64_t ticks, uint64_t *count)
{
    LOCKED;
    struct site *site = find_site(key);
    if (!site)
        site = add_site(key, ticks);
    if (!site || site->shared->count < FIRST_FEW)
        triage_count_trouble();
    if (!site) {
        finish(occurrence, CUDATRACE_RECORD_FAILURE, NULL);
        writer_emit(ALLOTMENT_NONE, occurrence->bytes);
        return 0;
    }
    site->shared->last = ticks;
    *count = ++site->shared->count;
    finish(occurrence, CUDATRACE_RECORD_FAILURE, site);
    if (site->shared->count <= FIRST_FEW)
        writer_emit(ALLOTMENT_FAILURES, occurrence->bytes);
    else
        replace(&site->latest, occurrence);

    if (!site->is_awaiting && !last_error_is_read_by(key->function)) {
        site->is_awaiting = true;
        site->next_awaiting = key->function->awaiting_success;
        __atomic_store_n(&key->function->awaiting_success, site, __ATOMIC_RELAXED);
    }
    return site->shared->id;
}

/* What a diagnosis will need, and only this moment can tell. */
static void describe_state(struct thread *thread, const struct call *call,
                           struct occurrence *occurrence)
{
    int status = cuda_library_is_high_level(call->function->library) ? 0 : call->result;
    contexts_describe(thread, status, &occurrence->record);
    library_reasons_describe(thread, call, &occurrence->record);
    nvtx_describe(thread, &occurrence->record);
    resources_describe(call, occurrence);
    if (status == STATUS_OUT_OF_MEMORY)
        holdings_describe(thread, call, contexts_device(thread->history.context), occurrence);
    if (status_is_about_device_code(status))
        code_images_describe(call, occurrence);
    captures_describe(occurrence);
    cudnn_descriptors_describe(thread, call, occurrence);
}

/* The driver's getters say no in every healthy test, and would use up the sites. */
static uint32_t scope_of(const struct call *call)
{
    LOCKED;
    return is_getter(call) && call->function->library == CUDA_LIBRARY_DRIVER
               ? 0
               : scopes[innermost_level].id;
}

/* The program may abort as soon as it learns of this. */
static void make_known(const struct call *call, const struct stack *stack, uint64_t count)
{
    bool is_own = triage_is_programs_own(call, stack);
    if (!is_own && !triage_stops_cuda(call))
        return;
    if (is_own) {
        LOCKED;
        scopes_count_failure();
    }
    if (triage_found_cuda_gone(call))
        return;
    failure_lines_print(call, stack, count, triage_stops_cuda(call));
    if (count == 1)
        publisher_publish();
}

void failures_record(struct thread *thread, const struct call *call, struct cudatrace_call *record)
{
    struct stack stack = {0};
    struct site_key key = {call->function,
                           call->caller,
                           call_kernel(call),
                           call->result,
                           0,
                           scope_of(call),
                           record_is_injected(record)};
    if (is_getter(call))
        key.place ^= thread->shared->calls[0].caller << 1;
    bool is_worth_describing = !is_getter(call) || !is_familiar(&key) ||
                               cuda_library_is_high_level(call->function->library);
    uint32_t python = 0;
    if (is_worth_describing) {
        stack_capture(&stack);
        python = python_stack_here();
    }
    if (!is_getter(call))
        key.place = stack_hash(&stack) + python;
    /* CUPTI calls us from inside the driver, which a runtime had called. */
    if (call->witness == SEEN_BY_CUPTI)
        record->provider = object_that_called(&stack, false);

    struct occurrence occurrence;
    occurrence_init(&occurrence, thread->scratch, sizeof thread->scratch, record);
    origin_add_fields(&occurrence.record, &stack, python);
    if (last_error_is_read_by(call->function))
        key.left_by = last_error_describe(thread, call, record, &occurrence.record);
    launch_limits_describe(call, record, &occurrence.record);
    if (is_worth_describing)
        describe_state(thread, call, &occurrence);

    uint64_t count = 0;
    uint32_t site = store_failure(&key, &occurrence, record->end, &count);
    last_error_note_failure(thread, call, record, site);
    if (!key.is_injected && !cuda_library_is_high_level(call->function->library) &&
        status_is_fatal(call->result))
        fault_state_preserve(thread, call);
    triage_judge_failure(call, &stack, key.is_injected);
    make_known(call, &stack, count);
}

void failures_record_success(struct thread *thread, const struct call *call,
                             const struct cudatrace_call *record)
{
    struct stack stack = {0};
    if (!is_getter(call))
        stack_capture(&stack);
    struct occurrence occurrence;
    occurrence_init(&occurrence, thread->scratch, SUCCESS_SIZE, record);
    origin_add_fields(&occurrence.record, &stack, is_getter(call) ? 0 : python_stack_here());

    LOCKED;
    struct site *site =
        __atomic_exchange_n(&call->function->awaiting_success, NULL, __ATOMIC_RELAXED);
    for (; site; site = site->next_awaiting) {
        site->is_awaiting = false;
        finish(&occurrence, CUDATRACE_RECORD_NEXT_SUCCESS, site);
        replace(&site->next_success, &occurrence);
    }
}

#include "rules/evidence/aftermath.h"

#include "cuda/products.h"
#include "cuda/status.h"
#include "model/scopes.h"
#include "model/sites.h"
#include "model/stack.h"
#include "rules/evidence/catching.h"

bool site_reads_known_error(const struct process *process, const struct site *site)
{
    return process_site(process, field_number(site_first(site)->details, FIELD_origin_site, 0)) !=
           NULL;
}

const struct occurrence *site_telling(const struct process *process, const struct site *site)
{
    /* The latest repeat of a getter's failure has no details of its own. */
    bool has_details = field_bytes(site_latest(site)->details, FIELD_stack) != NULL;
    return has_details && site_ended_process(process, site) ? site_latest(site) : site_first(site);
}

bool site_is_internal(const struct process *process, const struct site *site)
{
    const struct occurrence *failure = site_first(site);
    const struct object *caller = occurrence_caller(process, failure);
    if (!caller || caller->name.library == CUDA_LIBRARY_NONE)
        return false;
    if (cuda_library_is_high_level(caller->name.library))
        return product_of(caller->path) != NULL; /* a user's plugin may have a name like theirs */
    /* CUPTI also reports for a shared runtime that has no hooks, and that is nobody's caller. */
    return !(failure->call.record.flags & CUDATRACE_CALL_FROM_CUPTI);
}

static bool have_same_caller(const struct process *process, const struct occurrence *a,
                             const struct occurrence *b)
{
    if (a->call.record.caller && a->call.record.caller == b->call.record.caller)
        return true;
    g_autoptr(GPtrArray) frames_a = stack_own_frames(process, a->details);
    g_autoptr(GPtrArray) frames_b = stack_own_frames(process, b->details);
    if (frames_a->len == 0 || frames_b->len == 0)
        return false;
    const struct frame *frame_a = frames_a->pdata[0];
    const struct frame *frame_b = frames_b->pdata[0];
    return frame_a->object == frame_b->object && frame_a->address == frame_b->address;
}

static bool asks_for_same_bytes(const struct call *a, const struct call *b)
{
    uint64_t bytes = call_typed(a, "u64", 0);
    return a->function->class == CLASS_ALLOCATION && bytes && bytes == call_typed(b, "u64", 0);
}

enum outcome site_outcome(const struct process *process, const struct site *site)
{
    if (site_uncaught_exception(process, site))
        return OUTCOME_FAILED;
    enum outcome outcome = process_outcome_after(process, site->last);
    if (!outcome_may_be_failure(outcome) || !site_was_caught(process, site))
        return outcome;
    return outcome == OUTCOME_VANISHED ? OUTCOME_INTERRUPTED : OUTCOME_SUCCEEDED;
}

bool site_preceded_failing(const struct process *process, const struct site *site)
{
    return site_outcome(process, site) == OUTCOME_FAILED;
}

bool site_was_retried(const struct process *process, const struct site *site)
{
    const struct occurrence *failure = site_latest(site);
    const struct occurrence *success = site->next_success;
    if (!success || success->call.record.end < site->last ||
        success->call.record.thread != failure->call.record.thread ||
        scope_outermost(process_scope_at(process, success->call.record.end)) !=
            scope_outermost(site->scope) ||
        call_typed(&success->call, "kernel", 0) != call_typed(&failure->call, "kernel", 0))
        return false;
    if (asks_for_same_bytes(&failure->call, &success->call))
        return true;
    /* Every allocation may pass through one helper, so a process that failed must show more. */
    if (site_preceded_failing(process, site) &&
        process_activity(process, success->call.record.thread)->last_work <=
            success->call.record.end &&
        failure->call.function->class == CLASS_ALLOCATION)
        return false;
    return have_same_caller(process, failure, success);
}

bool site_ended_process(const struct process *process, const struct site *site)
{
    if (site_uncaught_exception(process, site))
        return true;
    /* The calls that would show the thread carrying on may be among the lost ones. */
    if (!outcome_may_be_failure(site_outcome(process, site)) || process->damage.is_truncated ||
        process->header.dropped_records)
        return false;
    return process_activity(process, site_latest(site)->call.record.thread)->last_work < site->last;
}

/* A check may sit in a helper, even in another library, but then it follows the call at once. */
static bool is_foreign(const struct process *process, const struct site *site,
                       const struct occurrence *read)
{
    const struct object *culprit = occurrence_caller(process, site_first(site));
    if (field_bytes(read->details, FIELD_launch_kernel))
        return true;
    if (occurrence_caller(process, read) == culprit)
        return false;
    return field_number(read->details, FIELD_calls_between, 0) > 0 ||
           !stack_includes(read->details, culprit);
}

struct reading site_reading(const struct process *process, const struct site *site)
{
    struct reading first = {0};
    FOR_EACH(const struct site *, other, process->sites) {
        if (!site->id || !site_reads_last_error(other) ||
            field_number(site_first(other)->details, FIELD_origin_site, 0) != site->id)
            continue;
        FOR_EACH(const struct occurrence *, read, other->failures) {
            struct reading reading = {read, is_foreign(process, site, read),
                                      field_bytes(read->details, FIELD_launch_kernel) != NULL};
            if (reading.is_foreign)
                return reading;
            if (!first.read)
                first = reading;
        }
    }
    return first;
}

/* Some code calls cudaGetLastError only to throw away what others left, and that harms nobody.
 * A read that follows a launch, or that the process does not survive, was meant as a check. */
bool site_was_misread(const struct process *process, const struct site *site)
{
    struct reading reading = site_reading(process, site);
    return reading.is_foreign &&
           (reading.follows_launch || site_ended_process(process, reading.read->site));
}

bool call_may_pass_failure_on(const struct call *call)
{
    return !cuda_library_is_high_level(call->function->library) ||
           !status_is_named_like(call->function->library, call->record.result,
                                 "BAD_PARAM|INVALID|Invalid|SystemError|RemoteError|_COMPILATION$");
}

#include "rules/evidence/shortage.h"

#include "model/exceptions.h"
#include "support/text.h"

#define SIZE "([\\d.]+ (?:bytes|[KMG]iB))"

/* Emptying a cache of a hundred gigabytes takes seconds. */
#define SECONDS_OF_ONE_REQUEST 30

/* 0 if the pattern, which has a SIZE, is not in the message. */
static uint64_t size_in(const struct field_list *exception, const char *pattern)
{
    static const char units[] = "bKMG";
    g_autofree char *size = text_match(field_bytes(exception, FIELD_text) ?: "", pattern);
    if (!size)
        return 0;
    char *unit = NULL;
    double amount = g_ascii_strtod(size, &unit);
    double bytes = amount * (double)((uint64_t)1 << 10 * (strchr(units, unit[1]) - units));
    return (uint64_t)MIN(bytes, (double)INT64_MAX / 2);
}

static bool is_thrown_at(const struct field_list *record, const struct occurrence *failure)
{
    return exception_has_fate(record, FATE_THROWN) &&
           record->thread == failure->call.record.thread &&
           field_number(record, FIELD_python, 0) == field_number(failure->details, FIELD_python, 0);
}

static const struct field_list *find_thrown(const struct process *process,
                                            const struct occurrence *failure)
{
    FOR_EACH(const struct field_list *, record, process->records) {
        double delay = process_seconds(process, failure->call.record.end, record->ticks);
        if (is_thrown_at(record, failure) && delay >= 0 && delay < SECONDS_OF_ONE_REQUEST)
            return record;
    }
    return NULL;
}

static void read_message(struct shortage *shortage)
{
    const struct field_list *thrown = shortage->thrown;
    shortage->asked =
        size_in(thrown, "(?:Tried to allocate|Requested *:) " SIZE) ?: shortage->asked;
    shortage->in_tensors = size_in(thrown, SIZE " (?:is allocated by PyTorch|already allocated)");
    shortage->cached_unused = size_in(thrown, SIZE " is reserved by PyTorch but unallocated");
}

struct shortage shortage_of(const struct process *process, struct chain chain)
{
    const struct call *call = &chain.cause->call;
    const struct field_list *holdings =
        occurrence_attachment(chain.cause, CUDATRACE_RECORD_HOLDINGS);
    uint64_t pitched = call_named(call, "WidthInBytes", 0) * call_named(call, "Height", 0);
    struct shortage shortage = {
        .chain = chain,
        .holdings = holdings,
        .device = holdings
                      ? process_device(process, field_number(holdings, FIELD_device, UINT64_MAX))
                      : process_context_device(process, 0),
        .asked = call_named(call, "bytesize", call_named(call, "size", pitched)),
        .is_on_host = strstr(call->function->name, "Host") != NULL,
        .thrown = chain_is_disguised(&chain) ? NULL : find_thrown(process, chain.seen)};
    read_message(&shortage);
    return shortage;
}

bool shortage_is_for_context(const struct shortage *shortage)
{
    return strstr(shortage->chain.cause->call.function->name, "Ctx") != NULL;
}

bool shortage_includes(const struct process *process, const struct shortage *shortage,
                       const struct site *other)
{
    const struct occurrence *own = shortage->chain.seen;
    const struct occurrence *earlier = site_latest(other);
    uint64_t python = field_number(own->details, FIELD_python, 0);
    return (python || shortage->thrown) &&
           python == field_number(earlier->details, FIELD_python, 0) &&
           own->call.record.thread == earlier->call.record.thread &&
           ABS(process_seconds(process, other->last, shortage->chain.site->last)) <
               SECONDS_OF_ONE_REQUEST;
}

uint64_t shortage_count(const struct process *process, const struct shortage *shortage)
{
    uint64_t count = 0;
    FOR_EACH(const struct field_list *, record, process->records)
        count += is_thrown_at(record, shortage->chain.seen);
    return count;
}

/* copy-overrun, for a copy to or from a __device__ or __constant__ variable. */
#include <inttypes.h>

#include "model/symbolizer.h"
#include "rules/evidence/chain.h"
#include "rules/evidence/verdict.h"
#include "rules/trace/detectors.h"

static bool is_invalid_value(int status)
{
    return status == STATUS_INVALID_VALUE;
}

/* nvcc gives each such variable a twin in host memory, of the same name and size. The runtime
 * knows the variable by its twin's address. */
static const struct source_place *variable_of(const struct process *process,
                                              const struct call *call)
{
    uint64_t address = call_named(call, "symbol", 0);
    const struct object *object = process_object_at(process, address, call->record.start);
    const struct source_place *place =
        object ? list_last(symbolizer_lookup(process, object, address)) : NULL;
    return place && place->function && place->size ? place : NULL;
}

static void examine(struct diagnosis *diagnosis, const struct chain *chain)
{
    const struct call *call = &chain->seen->call;
    const struct source_place *variable = variable_of(diagnosis->process, call);
    uint64_t bytes = call_named(call, "count", 0);
    uint64_t offset = call_named(call, "offset", 0);
    uint64_t room = variable && offset < variable->size ? variable->size - offset : 0;
    enum severity severity = SEVERITY_ERROR;
    if (!variable || bytes <= room ||
        !site_matters(diagnosis->run, diagnosis->process, chain->site, &severity))
        return;
    g_autofree char *place =
        offset ? g_strdup_printf("at offset %" PRIu64 " of", offset) : g_strdup("of");
    struct finding *finding = finding_create(
        &rule_copy_overrun, severity,
        "%s would %s %" PRIu64 " bytes %s the variable %s, which has %" PRIu64 " bytes",
        call->function->name, strstr(call->function->name, "ToSymbol") ? "write" : "read", bytes,
        place, variable->function, variable->size);
    finding_add_number(finding, "value", (int64_t)MIN(bytes, (uint64_t)INT64_MAX));
    finding_add_number(finding, "limit", (int64_t)room);
    finding_add_fix(finding,
                    "keep the offset and the count together within %" PRIu64
                    " bytes, or declare %s larger; both are in bytes, not elements",
                    variable->size, variable->function);
    chain_add_evidence(diagnosis, finding, chain);
    chain_report(diagnosis, finding, chain);
}

void detect_symbol_overrun(struct diagnosis *diagnosis)
{
    FOR_EACH(const struct site *, site, diagnosis->process->sites) {
        struct chain chain;
        if (chain_find(diagnosis, site, is_invalid_value, &chain) &&
            chain.seen->call.function->class == CLASS_COPY)
            examine(diagnosis, &chain);
    }
}

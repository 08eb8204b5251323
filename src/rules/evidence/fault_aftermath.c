#include "rules/evidence/fault_aftermath.h"

#include <inttypes.h>

#include "cuda/status.h"
#include "model/pending_work.h"
#include "model/places.h"
#include "model/sites.h"
#include "rules/evidence/evidence.h"
#include "support/text.h"

#define MAX_LATER_NAMED 3

static void append_later_launches(GString *text, const struct fault *fault)
{
    const struct suspect_group *culprit = fault_culprit(fault);
    const GArray *items = fault->process->pending_at_fault->items;
    guint count = 0;
    bool has_series = false;
    for (guint i = 0; culprit && i < items->len; i++) {
        const struct work *work = &g_array_index(items, struct work, i);
        if (work->function->class == CLASS_LAUNCH &&
            work->start > ((const struct work *)list_last(culprit->works))->start) {
            count++;
            has_series |= work->is_series;
        }
    }
    if (count)
        g_string_append_printf(text, ", %s%u launch%s later", has_series ? "over " : "", count,
                               count == 1 ? "" : "es");
}

static void add_messenger(const struct fault *fault, struct finding *finding)
{
    const struct process *process = fault->process;
    const struct occurrence *sign = fault->sign;
    const struct occurrence *seen = occurrence_outer(process, sign, 0);
    const struct call *call = &seen->call;
    g_autofree char *status = status_describe(call->function->library, call->record.result);
    g_autofree char *inner =
        status_describe(sign->call.function->library, sign->call.record.result);
    g_autofree char *place = place_describe(process, seen->details);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s in %s returned %s", call->function->name, place, status);
    if (site_result(seen->site) == STATUS_OF_LIBRARY) {
        g_string_append_printf(text, ", because its %s returned %s", sign->call.function->name,
                               inner);
        finding_add_number(finding, "cuda_code", sign->call.record.result);
    }
    append_later_launches(text, fault);
    bool is_blocking = process_has_blocking_launches(process);
    finding_add_evidence(
        finding, "noticed", "%s%s", text->str,
        is_blocking ? "" : ". Kernels run in the background, so this call only reported the error");
    finding_add_text(finding, "function", call->function->name);
    finding_add_number(finding, "code", call->record.result);
    if (finding->stack->len == 0 && finding->python_stack->len == 0) {
        finding_set_stacks(finding, process, seen->details);
        finding->is_met_by_chance = true;
        evidence_ranges(
            finding, finding->suspects->len == 1 ? NULL : field_bytes(seen->details, FIELD_ranges));
    }
}

static void add_consequences(struct diagnosis *diagnosis, struct finding *finding,
                             const struct occurrence *sign)
{
    const struct process *process = diagnosis->process;
    const struct occurrence *seen = occurrence_outer(process, sign, 0);
    g_autoptr(GPtrArray) named = LIST_OWNING(g_free);
    uint64_t count = 0;
    FOR_EACH(const struct site *, site, process->sites) {
        if (site_first(site)->call.record.end < sign->call.record.end && site != seen->site)
            continue;
        diagnosis_explain(diagnosis, site);
        if (!site_is_outermost(site) || site_result(site) == STATUS_UNLOADING ||
            (site != seen->site && site_reads_known_error(process, site)))
            continue;
        count += site == seen->site ? site->count - 1 : site->count;
        finding_extend(finding, process_unix_time(process, site->last));
        g_autofree char *status =
            status_describe(site_function(site)->library, site_first(site)->call.record.result);
        g_autofree char *item = g_strdup_printf("%s with %s", site_function(site)->name, status);
        if (site != seen->site && named->len < MAX_LATER_NAMED &&
            !g_ptr_array_find_with_equal_func(named, item, g_str_equal, NULL))
            g_ptr_array_add(named, g_steal_pointer(&item));
    }
    g_ptr_array_add(named, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)named->pdata);
    if (count)
        finding_add_evidence(finding, "later",
                             "the fault left the CUDA context unusable, so %" PRIu64
                             " more call%s failed%s%s",
                             count, text_plural(count), *list ? ": " : "", list);
}

/* With a core dump, no call learns of the fault. */
static void add_ending(struct diagnosis *diagnosis, const struct fault *fault,
                       struct finding *finding)
{
    FOR_EACH(const struct unfinished_call *, call, fault->process->unfinished)
        diagnosis_explain(diagnosis, call);
    if (fault->status)
        finding_add_number(finding, "code", fault->status);
    if (fault->core)
        finding_add_evidence(finding, "outcome",
                             "with core dumps on, the driver ends the process at the fault, so the "
                             "program saw no error");
}

void fault_add_aftermath(struct diagnosis *diagnosis, const struct fault *fault,
                         struct finding *finding)
{
    diagnosis_explain(diagnosis, fault->process->pending_at_fault);
    if (fault->sign) {
        add_messenger(fault, finding);
        add_consequences(diagnosis, finding, fault->sign);
    } else {
        add_ending(diagnosis, fault, finding);
    }
}

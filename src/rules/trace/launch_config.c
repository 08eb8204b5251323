#include <inttypes.h>

#include "cuda/operations.h"
#include "cuda/status.h"
#include "model/kernels.h"
#include "model/python_stack.h"
#include "model/scopes.h"
#include "model/sites.h"
#include "model/stack.h"
#include "rules/causes/launch_limits.h"
#include "rules/causes/messages.h"
#include "rules/evidence/chain.h"
#include "rules/evidence/evidence.h"
#include "rules/evidence/verdict.h"
#include "rules/trace/detectors.h"

#define SHAPE_FORMAT "(%" PRIu64 ",%" PRIu64 ",%" PRIu64 ")"
#define SHAPE(size) (size)[0], (size)[1], (size)[2]

/* The runtime's call names the caller, and the driver's call inside it has the kernel's limits. */
static const struct occurrence *innermost(const struct process *process,
                                          const struct occurrence *failure)
{
    const struct occurrence *inner = occurrence_inner(process, failure);
    return inner && call_typed(&inner->call, "kernel", 0) ? inner : failure;
}

static const struct field_list *device_of(const struct process *process,
                                          const struct occurrence *failure)
{
    return process_device(process, field_number(failure->details, FIELD_device, 0));
}

static char *kernel_of(const struct process *process, const struct occurrence *failure)
{
    const struct call *call = &innermost(process, failure)->call;
    return describe_kernel(process, call_typed(call, "kernel", 0), call->record.end);
}

static void read_shape(const struct call *call, const char *name, uint64_t shape[3])
{
    for (size_t axis = 0; axis < 3; axis++) {
        g_autofree char *member = g_strdup_printf("%s.%c", name, "xyz"[axis]);
        shape[axis] = call_named(call, member, 0);
    }
}

static enum launch_api api_of(const struct process *process, const struct occurrence *failure)
{
    const struct object *caller = occurrence_caller(process, failure);
    if (failure->call.function->library != CUDA_LIBRARY_DRIVER)
        return LAUNCH_BY_RUNTIME;
    if (caller && strstr(caller->path, "/cupy_backends/"))
        return LAUNCH_BY_CUPY;
    g_autoptr(GPtrArray) frames = python_frames(process, failure->details);
    const struct frame *innermost_frame = frames->len ? frames->pdata[0] : NULL;
    const char *file = innermost_frame && innermost_frame->file ? innermost_frame->file : "";
    if (strstr(file, "/pycuda/"))
        return LAUNCH_BY_PYCUDA;
    if (strstr(file, "/numba/cuda/"))
        return LAUNCH_BY_NUMBA;
    /* Without CUPTI, a static runtime's launch shows only as its call of the driver. */
    return caller && caller->asked_for_export_table ? LAUNCH_BY_RUNTIME : LAUNCH_BY_DRIVER;
}

static struct launch launch_of(const struct process *process, const struct occurrence *failure)
{
    const struct occurrence *inner = innermost(process, failure);
    struct launch launch = {
        .api = api_of(process, failure),
        .shared = call_named(&failure->call, "sharedMem", 0),
        .result = failure->call.record.result,
        .device = device_of(process, inner),
        .kernel = field_bytes(inner->details, FIELD_kernel_max_threads) ? inner->details : NULL,
    };
    read_shape(&failure->call, "gridDim", launch.grid);
    read_shape(&failure->call, "blockDim", launch.block);
    read_shape(&failure->call, "clusterDim", launch.cluster);
    return launch;
}

static bool is_refused_opt_in(const struct site *site)
{
    const struct call *call = &site_first(site)->call;
    return site_is_outermost(site) && site_result(site) == STATUS_INVALID_VALUE &&
           strstr(call->function->name, "SetAttribute") && call_typed(call, "kernel", 0) &&
           call_typed(call, "i32", 0) == KERNEL_ATTRIBUTE_MAX_DYNAMIC_SHARED;
}

static void add_refused_opt_ins(struct diagnosis *diagnosis, struct finding *finding,
                                const char *kernel)
{
    FOR_EACH(const struct site *, site, diagnosis->process->sites) {
        g_autofree char *name =
            is_refused_opt_in(site) ? kernel_of(diagnosis->process, site_first(site)) : NULL;
        if (g_strcmp0(name, kernel) != 0)
            continue;
        g_autofree char *caller = place_describe(diagnosis->process, site_first(site)->details);
        finding_add_evidence(finding, "opt-in",
                             "%s had already refused the kernel this much shared memory, in %s",
                             site_function(site)->name, caller);
        diagnosis_explain(diagnosis, site);
    }
}

static void add_launch(struct finding *finding, const struct launch *launch,
                       const struct call *call)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *status = status_describe(call->function->library, launch->result);
    g_string_printf(text, "grid " SHAPE_FORMAT ", block " SHAPE_FORMAT, SHAPE(launch->grid),
                    SHAPE(launch->block));
    if (launch->cluster[0])
        g_string_append_printf(text, ", cluster " SHAPE_FORMAT, SHAPE(launch->cluster));
    if (launch->shared)
        g_string_append_printf(text, ", %" PRIu64 " bytes of dynamic shared memory",
                               launch->shared);
    finding_add_evidence(finding, "launch", "%s on %s, returned %s", text->str,
                         field_text(launch->device, FIELD_name, "the GPU"), status);
}

static void add_limit(struct finding *finding, const char *name, uint64_t value, uint64_t limit)
{
    finding_add_text(finding, "limit_name", name);
    finding_add_number(finding, "value", (int64_t)MIN(value, (uint64_t)INT64_MAX));
    finding_add_number(finding, "limit", (int64_t)MIN(limit, (uint64_t)INT64_MAX));
}

/* The kernel never ran, so this is an error whether or not anyone noticed. The exception is code
 * that tries a size, checks, and goes on with another. */
static bool judge(const struct process *process, const struct site *site, enum severity *severity)
{
    struct reading reading = site_reading(process, site);
    bool was_handled = !reading.is_foreign && !site_ended_process(process, site);
    *severity = SEVERITY_ERROR;
    if (was_handled && site_is_internal(process, site))
        return false;
    if (was_handled && reading.read && !site_preceded_failing(process, site) &&
        site_was_retried(process, site))
        *severity = SEVERITY_WARNING;
    if (site_was_dealt_with(process, site))
        *severity = SEVERITY_NOTE;
    return true;
}

static bool is_frameworks_launch(const struct process *process, const struct occurrence *failure)
{
    const struct object *caller = occurrence_caller(process, failure);
    g_autofree char *kernel = kernel_of(process, failure);
    return kernel_is_of_framework(kernel) ||
           (caller && library_launches_only_framework_kernels(caller->path));
}

static void add_fixes(const struct process *process, struct finding *finding,
                      const struct site *site, const GPtrArray *broken)
{
    const struct broken_limit *first = broken->len ? broken->pdata[0] : NULL;
    if (first && first->fix_for_caller && is_frameworks_launch(process, site_first(site))) {
        finding_add_fix(finding, "%s", first->fix_for_caller);
        return;
    }
    FOR_EACH(const struct broken_limit *, limit, broken)
        finding_add_fix(finding, "%s", limit->fix);
    if (broken->len == 0)
        finding_add_fix(finding, "%s", status_find(CUDA_LIBRARY_RUNTIME, site_result(site))->fix);
    if (site_function(site)->library != CUDA_LIBRARY_RUNTIME)
        return;
    struct reading reading = site_reading(process, site);
    if (!reading.read && !process_has_lost_records(process) && !site_ended_process(process, site))
        finding_add_evidence(finding, "unread",
                             "no cudaGetLastError returned this error, and the kernel never ran");
    if (reading.is_foreign || (!reading.read && !site_ended_process(process, site)))
        finding_add_fix(finding, "check the launch where it is made, with cudaGetLastError");
}

/* `place` follows the kernel's name in the title. */
static struct finding *finding_for_launch(const struct process *process,
                                          const struct occurrence *failure, const GPtrArray *broken,
                                          enum severity severity, const char *place)
{
    const struct launch launch = launch_of(process, failure);
    const struct broken_limit *first = broken->len ? broken->pdata[0] : NULL;
    g_autofree char *kernel = kernel_of(process, failure);
    struct finding *finding =
        first ? finding_create(&rule_launch_config, severity, "%s%s was launched with %s", kernel,
                               place, first->clause)
              : finding_create(&rule_launch_config, severity, "%s could not be launched: %s",
                               kernel, status_find(CUDA_LIBRARY_RUNTIME, launch.result)->meaning);
    finding_add_text(finding, "kernel", kernel);
    if (first)
        add_limit(finding, first->name, first->value, first->limit);
    add_launch(finding, &launch, &failure->call);
    FOR_EACH(const struct broken_limit *, limit, broken) {
        if (limit != first)
            finding_add_evidence(finding, "also", "%s", limit->clause);
        if (limit->detail)
            finding_add_evidence(finding, "detail", "%s", limit->detail);
    }
    return finding;
}

static void report_launch(struct diagnosis *diagnosis, const struct occurrence *failure,
                          const GPtrArray *broken, enum severity severity, uint64_t count)
{
    const struct process *process = diagnosis->process;
    const struct broken_limit *first = broken->len ? broken->pdata[0] : NULL;
    g_autofree char *kernel = kernel_of(process, failure);
    struct finding *finding = finding_for_launch(process, failure, broken, severity, "");
    evidence_failure(diagnosis, finding, failure);
    finding->count = count;
    if (!first)
        evidence_driver_log(diagnosis, finding, failure);
    if (first && g_str_has_prefix(first->name, "shared-memory"))
        add_refused_opt_ins(diagnosis, finding, kernel);
    evidence_reading(diagnosis, finding, failure->site);
    if (severity != SEVERITY_ERROR)
        finding_add_evidence(finding, "outcome",
                             "the next launch of this kernel from the same place succeeded");
    add_fixes(process, finding, failure->site, broken);
    diagnosis_report(diagnosis, finding, failure->call.record.end);
}

static const char *kind_of(const GPtrArray *broken)
{
    return broken->len ? ((const struct broken_limit *)broken->pdata[0])->name : "";
}

/* One place can make different mistakes on different inputs. Each kind is one finding. */
static void examine_launches(struct diagnosis *diagnosis, const struct site *site)
{
    enum severity severity = SEVERITY_ERROR;
    if (!judge(diagnosis->process, site, &severity))
        return;
    g_autoptr(GPtrArray) verdicts = LIST_OWNING(g_ptr_array_unref);
    FOR_EACH(const struct occurrence *, failure, site->failures) {
        struct launch launch = launch_of(diagnosis->process, failure);
        g_ptr_array_add(verdicts, failure->call.record.value_count ? launch_broken_limits(&launch)
                                                                   : g_ptr_array_new());
    }
    for (guint i = 0; i < verdicts->len; i++) {
        const char *kind = kind_of(verdicts->pdata[i]);
        guint alike = 0;
        bool is_first = true;
        for (guint other = 0; other < verdicts->len; other++) {
            bool is_alike = g_str_equal(kind, kind_of(verdicts->pdata[other]));
            if (is_alike)
                alike++;
            is_first &= !is_alike || other >= i;
        }
        /* Error 1 with no limit broken is about something else, such as the kernel's arguments. */
        if (is_first && (*kind || site_result(site) != STATUS_INVALID_VALUE))
            report_launch(diagnosis, site->failures->pdata[i], verdicts->pdata[i], severity,
                          alike == verdicts->len ? site->count : alike);
    }
}

/* A library's call that failed because a launch inside it broke a limit. */
static void examine_library_call(struct diagnosis *diagnosis, const struct site *site)
{
    const struct process *process = diagnosis->process;
    struct chain chain;
    enum severity severity = SEVERITY_NOTE;
    if (!chain_find(diagnosis, site, status_may_be_over_limit, &chain) ||
        !chain_is_disguised(&chain) || chain.cause->call.function->class != CLASS_LAUNCH ||
        !chain.cause->call.record.value_count ||
        !site_matters(diagnosis->run, process, site, &severity))
        return;
    const struct launch launch = launch_of(process, chain.cause);
    g_autoptr(GPtrArray) broken = launch_broken_limits(&launch);
    if (broken->len == 0)
        return;
    const struct broken_limit *first = broken->pdata[0];
    g_autofree char *place = g_strdup_printf(", inside %s,", site_function(site)->name);
    struct finding *finding = finding_for_launch(process, chain.cause, broken, severity, place);
    evidence_call(diagnosis, finding, "call", chain.seen);
    evidence_failure(diagnosis, finding, chain.seen);
    evidence_outcome(diagnosis, finding, site);
    finding_add_fix(finding, "%s",
                    first->fix_for_caller
                        ?: "the library chose this launch: try a smaller input, or a release of "
                           "the library that supports this GPU");
    chain_report(diagnosis, finding, &chain);
}

static void examine_opt_in(struct diagnosis *diagnosis, const struct site *site)
{
    const struct process *process = diagnosis->process;
    const struct occurrence *failure = site_first(site);
    const struct occurrence *inner = innermost(process, failure);
    uint64_t asked = call_named(&failure->call, "value", call_named(&failure->call, "val", 0));
    uint64_t fixed = field_number(inner->details, FIELD_kernel_static_shared, 0);
    uint64_t most = field_number(device_of(process, inner), FIELD_max_shared_opt_in, UINT64_MAX);
    bool is_fatal = site_ended_process(process, site) || site_reading(process, site).is_foreign;
    if ((int64_t)asked < 0 || asked + fixed <= most || site_was_retried(process, site) ||
        (!is_fatal && site_is_internal(process, site)))
        return;

    g_autofree char *kernel = kernel_of(process, failure);
    struct finding *finding = finding_create(
        &rule_launch_config,
        is_fatal || !process_used_gpu(process) ? SEVERITY_ERROR : SEVERITY_WARNING,
        "%s asked for %" PRIu64 " bytes of shared memory; the limit on %s is %" PRIu64
        ", even with the opt-in",
        kernel, asked + fixed, field_text(device_of(process, inner), FIELD_name, "this GPU"), most);
    finding_add_text(finding, "kernel", kernel);
    add_limit(finding, "shared-memory", asked + fixed, most);
    evidence_call(diagnosis, finding, "call", failure);
    if (fixed)
        finding_add_evidence(finding, "detail",
                             "%" PRIu64 " bytes are dynamic, and the kernel declares %" PRIu64
                             " more",
                             asked, fixed);
    evidence_failure(diagnosis, finding, failure);
    evidence_reading(diagnosis, finding, site);
    finding_add_fix(finding,
                    "use at most %" PRIu64 " bytes of shared memory per block on this GPU; "
                    "cudaDevAttrMaxSharedMemoryPerBlockOptin gives each GPU's limit",
                    most);
    diagnosis_report(diagnosis, finding, failure->call.record.end);
}

/* The driver may log from another thread than the one that failed. */
static bool is_during_failed_launch(const struct process *process, const struct field_list *line)
{
    FOR_EACH(const struct site *, site, process->sites) {
        if (site_function(site)->class == CLASS_LAUNCH &&
            line->ticks >= site_first(site)->call.record.start && line->ticks <= site->last &&
            line->thread != site_first(site)->call.record.thread)
            return true;
    }
    return false;
}

static bool is_inside_nvidia_library(const struct finding *finding)
{
    const struct frame *frame = finding->stack->len ? finding->stack->pdata[0] : NULL;
    return frame && frame->object && cuda_library_is_high_level(frame->object->name.library);
}

static struct finding *finding_for_refused_launch(const char *message)
{
    struct finding *finding = finding_for_message(message, RANK_SPECIFIC, SEVERITY_ERROR);
    if (finding && finding->rule != &rule_launch_config)
        g_clear_pointer(&finding, finding_destroy);
    /* Other numbers are another launch. */
    if (finding)
        g_clear_pointer(&finding->identity, g_free);
    return finding;
}

/* CUDA 12's runtime refuses some launches without calling the driver. Where that runtime is static
 * and CUPTI is not listening, its line in the driver's log is the only sign. */
static void examine_driver_log(struct diagnosis *diagnosis)
{
    g_autoptr(GPtrArray) lines = process_log(diagnosis->process, "driver");
    FOR_EACH(const struct field_list *, line, lines) {
        if (field_number(line, FIELD_depth, 0) > 0 ||
            is_during_failed_launch(diagnosis->process, line))
            continue;
        struct finding *finding = finding_for_refused_launch(field_text(line, FIELD_text, ""));
        if (!finding)
            continue;
        finding_add_evidence(finding, "launch",
                             "only the driver's log shows it; with CUPTI, the report would name "
                             "the kernel and the code that read the error");
        evidence_stack(diagnosis->process, finding, line);
        enum outcome outcome = process_outcome_after(diagnosis->process, line->ticks);
        if (is_inside_nvidia_library(finding) &&
            (outcome == OUTCOME_SUCCEEDED || outcome == OUTCOME_RUNNING))
            finding->severity = SEVERITY_NOTE;
        diagnosis_report(diagnosis, finding, line->ticks);
    }
}

void detect_launch_config(struct diagnosis *diagnosis)
{
    FOR_EACH(const struct site *, site, diagnosis->process->sites) {
        if (site_is_outermost(site) && site_function(site)->class == CLASS_LAUNCH &&
            !diagnosis_is_explained(diagnosis, site) && status_may_be_over_limit(site_result(site)))
            examine_launches(diagnosis, site);
        examine_library_call(diagnosis, site);
    }
    FOR_EACH(const struct site *, site, diagnosis->process->sites) {
        if (is_refused_opt_in(site) && !diagnosis_is_explained(diagnosis, site))
            examine_opt_in(diagnosis, site);
    }
    examine_driver_log(diagnosis);
}

#include "rules/evidence/evidence.h"

#include <inttypes.h>

#include "cuda/frameworks.h"
#include "cuda/status.h"
#include "model/call_text.h"
#include "model/ending.h"
#include "model/exceptions.h"
#include "model/kernels.h"
#include "model/places.h"
#include "model/python_stack.h"
#include "rules/evidence/catching.h"
#include "support/text.h"

#define MAX_LOG_LINES 3
#define MAX_REPEATS_NAMED 4

void evidence_call(const struct diagnosis *diagnosis, struct finding *finding, const char *label,
                   const struct occurrence *failure)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *status =
        status_describe(failure->call.function->library, failure->call.record.result);
    call_append(text, diagnosis->process, &failure->call);
    finding_add_evidence(finding, label, "%s returned %s", text->str, status);
}

/* Under Python, an offset in a library, a framework's insides and a binding's glue tell nobody
 * anything. */
static bool is_telling(const struct frame *frame)
{
    return frame->function && !strstr(frame->function, "pybind11::") &&
           !g_str_has_prefix(frame->function, "ffi_") &&
           !(frame->object && framework_of(frame->object->path));
}

/* Of a launch, only a line of the user's own extension does. */
static bool is_own_line(const struct frame *frame)
{
    return frame->file && frame_is_own(frame);
}

static void add_stacks(const struct process *process, struct finding *finding,
                       const struct field_list *record,
                       bool (*adds_to_python)(const struct frame *))
{
    finding_set_stacks(finding, process, record);
    g_autofree char *python = python_describe(finding->python_stack, FRAMES_ON_A_LINE);
    g_autofree char *native = stack_describe(finding->stack, *python ? 1 : FRAMES_ON_A_LINE);
    if (*python)
        finding_add_evidence(finding, "from", "%s", python);
    if (*native &&
        (!*python || adds_to_python(finding->stack->pdata[stack_first_own(finding->stack)])))
        finding_add_evidence(finding, *python ? "native" : "from", "%s", native);
}

void evidence_stack(const struct process *process, struct finding *finding,
                    const struct field_list *record)
{
    add_stacks(process, finding, record, is_telling);
}

void evidence_launch_stack(const struct process *process, struct finding *finding,
                           const struct field_list *place)
{
    add_stacks(process, finding, place, is_own_line);
}

void evidence_ranges(struct finding *finding, const char *ranges)
{
    g_auto(GStrv) lines = g_strsplit(ranges ? ranges : "", "\n", -1);
    g_autoptr(GString) path = g_string_new(NULL);
    const char *layer = NULL;
    for (char **line = lines; *line; line++) {
        const char *name = strchr(*line, '\t');
        if (name && g_str_has_prefix(*line, "TensorRT\t"))
            layer = g_str_has_prefix(name + 1, "ExecutionContext::") ? NULL : name + 1;
        else if (name)
            text_append_item(path, " > ", "%s", name + 1);
    }
    if (layer) {
        finding_add_evidence(finding, "layer", "%s", layer);
        finding_add_text(finding, "layer", layer);
    }
    if (path->len) {
        finding_add_evidence(finding, "range", "%s", path->str);
        finding_add_text(finding, "range", path->str);
    }
}

void evidence_failure(const struct diagnosis *diagnosis, struct finding *finding,
                      const struct occurrence *failure)
{
    finding->count = failure->site->count;
    finding_extend(finding, process_unix_time(diagnosis->process, failure->site->last));
    finding_add_text(finding, "function", failure->call.function->name);
    finding_add_number(finding, "code", failure->call.record.result);
    /* The latest repeat of a getter's failure has no stack of its own. */
    bool has_stack = field_bytes(failure->details, FIELD_stack) != NULL;
    evidence_stack(diagnosis->process, finding,
                   (has_stack ? failure : site_first(failure->site))->details);
    evidence_ranges(finding, field_bytes(failure->details, FIELD_ranges));
}

bool evidence_outcome(const struct diagnosis *diagnosis, struct finding *finding,
                      const struct site *site)
{
    if (!site_ended_process(diagnosis->process, site))
        return false;
    const struct field_list *exception = site_uncaught_exception(diagnosis->process, site);
    if (exception) {
        g_autofree char *type = exception_type(exception);
        finding_add_evidence(finding, "outcome", "this raised %s, which nothing caught", type);
        return true;
    }
    g_autofree char *ending = process_describe_ending(diagnosis->process);
    finding_add_evidence(finding, "outcome",
                         "the thread gave the GPU no more work, and the process %s", ending);
    return true;
}

/* The driver ends what it logs for each call with "Returning 1 (...) from cuLaunchKernel". Only the
 * last call to fail inside another can be its reason. */
GPtrArray *driver_log_during(const struct diagnosis *diagnosis, const struct occurrence *failure)
{
    const struct cudatrace_call *call = &failure->call.record;
    g_autoptr(GPtrArray) lines = process_log(diagnosis->process, "driver");
    GPtrArray *reasons = g_ptr_array_new();
    if (!call_may_pass_failure_on(&failure->call))
        return reasons;
    bool is_closed = false;
    FOR_EACH(const struct field_list *, line, lines) {
        const char *text = field_text(line, FIELD_text, "");
        if (line->thread != call->thread || line->ticks < call->start || line->ticks > call->end)
            continue;
        g_autofree char *closer = text_match(text, "^Returning .* from (\\w+)");
        bool is_question = closer && !function_is(failure->call.function, closer) &&
                           function_is_routine_question(closer, CLASS_QUIET);
        if (is_question || (is_closed && !closer))
            g_ptr_array_set_size(reasons, 0);
        is_closed = closer != NULL;
        if (!closer && !g_ptr_array_find_with_equal_func(reasons, text, g_str_equal, NULL))
            g_ptr_array_add(reasons, (void *)text);
    }
    return reasons;
}

void evidence_driver_log(const struct diagnosis *diagnosis, struct finding *finding,
                         const struct occurrence *failure)
{
    g_autoptr(GPtrArray) reasons = driver_log_during(diagnosis, failure);
    for (guint i = reasons->len > MAX_LOG_LINES ? reasons->len - MAX_LOG_LINES : 0;
         i < reasons->len; i++)
        finding_add_evidence(finding, "driver", "%s", (const char *)reasons->pdata[i]);
}

static void append_launch_between(GString *text, const struct process *process,
                                  const struct occurrence *read)
{
    uint64_t ticks = read->call.record.end;
    uint64_t kernel = field_number(read->details, FIELD_launch_kernel, 0);
    uint64_t caller = field_number(read->details, FIELD_launch_caller, 0);
    g_autofree char *name = describe_kernel(process, kernel, ticks);
    const struct object *launcher = caller ? process_object_at(process, caller, ticks) : NULL;
    if (launcher && launcher == occurrence_caller(process, read))
        g_string_append_printf(text, " Its own launch of %s succeeded.", name);
    else
        g_string_append_printf(text, " The launch just before that, of %s, succeeded.", name);
}

static void add_reading(const struct process *process, struct finding *finding,
                        const struct site *site, struct reading reading)
{
    const struct occurrence *read = reading.read;
    g_autofree char *reader = place_describe(process, read->details);
    if (!reading.is_foreign) {
        /* A line that checks its own call is no news. */
        g_autofree char *own_line = finding_describe_place(finding);
        if (!g_str_equal(reader, own_line))
            finding_add_evidence(finding, "noticed", "%s read the error with %s", reader,
                                 read->call.function->name);
        return;
    }
    g_autofree char *delay = text_duration(process_seconds(
        process, field_number(read->details, FIELD_origin_ticks, 0), read->call.record.end));
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s; %s later %s read the error with %s.",
                    site_function(site)->class == CLASS_LAUNCH ? "nobody checked this launch"
                                                               : "nobody cleared this error",
                    delay, reader, read->call.function->name);
    if (reading.follows_launch)
        append_launch_between(text, process, read);
    finding_add_evidence(finding, "blamed", "%s", text->str);
    finding_add_text(finding, "read_by", reader);
}

void evidence_reading(struct diagnosis *diagnosis, struct finding *finding, const struct site *site)
{
    struct reading reading = site_reading(diagnosis->process, site);
    if (reading.read)
        add_reading(diagnosis->process, finding, site, reading);
    evidence_explain(diagnosis, site);
}

void evidence_explain(struct diagnosis *diagnosis, const struct site *site)
{
    diagnosis_explain(diagnosis, site);
    FOR_EACH(const struct site *, other, diagnosis->process->sites) {
        if (site->id && field_number(site_first(other)->details, FIELD_origin_site, 0) == site->id)
            diagnosis_explain(diagnosis, other);
    }
}

void evidence_repeats(struct diagnosis *diagnosis, struct finding *finding,
                      const struct site *cause, int code)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GString) text = g_string_new(NULL);
    uint64_t count = 0;
    FOR_EACH(const struct site *, site, diagnosis->process->sites) {
        if (site_result(site) != code || !diagnosis_has_in_view(diagnosis, site))
            continue;
        diagnosis_explain(diagnosis, site);
        if (site == cause || !site_is_outermost(site) ||
            (cause && cause->id &&
             field_number(site_first(site)->details, FIELD_origin_site, 0) == cause->id))
            continue;
        count += site->count;
        finding_extend(finding, process_unix_time(diagnosis->process, site->last));
        char *name = site_function(site)->name;
        if (g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            continue;
        g_ptr_array_add(names, name);
        if (names->len <= MAX_REPEATS_NAMED + 1)
            text_append_item(text, ", ", "%s", names->len > MAX_REPEATS_NAMED ? "..." : name);
    }
    if (count)
        finding_add_evidence(finding, "later",
                             "%" PRIu64 " more call%s failed with error %d because of this: %s",
                             count, text_plural(count), code, text->str);
}

const struct site *first_unexplained(const struct diagnosis *diagnosis, int code)
{
    FOR_EACH(const struct site *, site, diagnosis->process->sites) {
        if (site_result(site) == code && site_is_outermost(site) &&
            !diagnosis_is_explained(diagnosis, site))
            return site;
    }
    return NULL;
}

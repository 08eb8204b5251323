#include "render/event_json.h"

#include "cuda/status.h"
#include "model/call_text.h"
#include "model/kernels.h"
#include "render/event_text.h"

#define MOST_NANOSECONDS 1e18

const char *event_type_name(enum event_type type)
{
    static const char *const names[] = {
        [EVENT_CALL] = "call",     [EVENT_UNFINISHED] = "call", [EVENT_RANGE] = "range",
        [EVENT_MEMORY] = "memory", [EVENT_SCOPE] = "scope",     [EVENT_LOAD] = "load",
        [EVENT_OBJECT] = "object", [EVENT_MESSAGE] = "message",
    };
    return names[type];
}

/* Counts and sizes are numbers. Addresses are too large for many readers of JSON. */
static json_t *argument_json(const struct process *process, const struct call *call, guint index)
{
    const char *type = call->function->value_types[index];
    uint64_t value = call_value(call, index);
    if (*type == '>' && call->record.flags & CUDATRACE_CALL_FAILED)
        return json_null();
    type += *type == '>';
    if (*type == 'i' || g_str_equal(type, "device") || (*type == 'u' && value <= INT64_MAX))
        return json_integer((json_int_t)value);
    g_autofree char *text = g_str_equal(type, "string") ? call_string(call, index) : NULL;
    if (g_str_equal(type, "kernel"))
        text = kernel_name(process, value, call->record.end);
    if (text)
        return json_string(text);
    g_autoptr(GString) shown = g_string_new(NULL);
    call_append_value(shown, process, call, index, type);
    return json_string(shown->str);
}

static json_t *call_details(const struct process *process, const struct call *call)
{
    const struct function *function = call->function;
    json_t *arguments = json_object();
    for (guint i = 0; i < call->record.value_count; i++)
        json_object_set_new(arguments, function->value_names[i], argument_json(process, call, i));
    json_t *details = json_pack("{s:s, s:i, s:o}", "library", cuda_library_label(function->library),
                                "depth", call->record.depth, "arguments", arguments);
    if (function->returns_status)
        json_object_update_new(
            details, json_pack("{s:i, s:s*}", "result", call->record.result, "status",
                               status_find(function->library, call->record.result)->name));
    if (call->record.flags & CUDATRACE_CALL_CAPTURED)
        json_object_set_new(details, "captured", json_true());
    if (call->record.flags & CUDATRACE_CALL_INJECTED)
        json_object_set_new(details, "injected", json_true());
    if (call->record.flags & CUDATRACE_CALL_BEGINS_SERIES)
        json_object_set_new(details, "series", json_true());
    return details;
}

static json_t *own_details(const struct process *process, const struct event *event)
{
    switch (event->type) {
    case EVENT_CALL:
        return call_details(process, &event->call);
    case EVENT_UNFINISHED:
        return json_pack("{s:I}", "depth", (json_int_t)event->depth);
    case EVENT_RANGE:
        return json_pack("{s:s}", "domain", event->domain);
    case EVENT_MEMORY:
        return json_pack("{s:I, s:I}", "device", (json_int_t)event->memory.device, "held",
                         (json_int_t)event->memory.held);
    case EVENT_LOAD:
        return json_pack("{s:s*, s:s*, s:s*, s:s*}", "request",
                         field_text(event->load->request, FIELD_name, NULL), "caller",
                         field_text(event->load->request, FIELD_caller_path, NULL), "path",
                         field_text(event->fields, FIELD_path, NULL), "error",
                         field_text(event->fields, FIELD_error, NULL));
    case EVENT_MESSAGE:
        return json_pack("{s:s}", "source", message_source(event));
    default:
        return json_object();
    }
}

static bool is_unfinished(const struct event *event)
{
    return !event->end && (event->type == EVENT_UNFINISHED || event->type == EVENT_RANGE ||
                           event->type == EVENT_SCOPE);
}

json_t *event_details(const struct process *process, const struct event *event)
{
    json_t *details = own_details(process, event);
    if (event->has_failed)
        json_object_set_new(details, "failed", json_true());
    if (is_unfinished(event))
        json_object_set_new(details, "unfinished", json_true());
    g_autoptr(GPtrArray) frames = event_stack(process, event);
    if (frames->len)
        json_object_set_new(details, "stack", json_array());
    FOR_EACH(const char *, frame, frames)
        json_array_append_new(json_object_get(details, "stack"), json_string(frame));
    return details;
}

json_int_t run_nanoseconds(const struct run *run, const struct process *process, uint64_t ticks)
{
    /* Another host's clock may be behind the launcher's. */
    uint64_t origin = MIN(run_leader(run)->header.start_unix_ns,
                          ((const struct process *)run->processes->pdata[0])->header.start_unix_ns);
    double nanoseconds = (double)(process->header.start_unix_ns - origin) +
                         process_seconds(process, process->header.start_ticks, ticks) * 1e9;
    return (json_int_t)CLAMP(nanoseconds, 0, MOST_NANOSECONDS);
}

uint64_t event_end(const struct process *process, const struct event *event)
{
    return MAX(event->start, is_unfinished(event) ? process->last_seen : event->end);
}

void print_json(const char *before, json_t *value, const char *after, FILE *output)
{
    fputs(before, output);
    json_dumpf(value, output, JSON_COMPACT | JSON_REAL_PRECISION(15));
    fputs(after, output);
    json_decref(value);
}

/* The calls around each finding, as data that page.js draws. */
#include <inttypes.h>
#include <math.h>

#include "common/abi.h"
#include "model/kernels.h"
#include "render/event_json.h"
#include "render/event_text.h"
#include "render/html/parts.h"
#include "support/demangle.h"
#include "support/text.h"

#define MAX_TIMELINES 8
#define CALLS_BEFORE 1000
#define CALLS_AFTER 40
#define CLOCK_TOLERANCE 2e-6 /* a finding's time is a double of Unix seconds */

/* The events that are nearest to a moment, on one side of it. */
struct side {
    GPtrArray *events;
    guint limit;
    bool is_before;
    bool has_more;
    uint64_t farthest; /* once it has more */
};

struct window {
    uint64_t moment;
    struct side before;
    struct side after;
};

static void trim(struct side *side)
{
    GPtrArray *events = side->events;
    g_ptr_array_sort(events, compare_events);
    if (events->len <= side->limit)
        return;
    g_ptr_array_remove_range(events, side->is_before ? 0 : side->limit, events->len - side->limit);
    side->has_more = true;
    side->farthest =
        ((const struct event *)(side->is_before ? events->pdata[0] : list_last(events)))->start;
}

static bool is_worth_showing(const struct event *event)
{
    if (event->type == EVENT_CALL)
        return event->has_failed || event->call.function->class != CLASS_LOOKUP;
    if (event->type == EVENT_LOAD)
        return field_bytes(event->load->request, FIELD_name);
    return event->type == EVENT_UNFINISHED || event->type == EVENT_MESSAGE ||
           event->type == EVENT_SCOPE;
}

static void consider(const struct event *event, void *data)
{
    struct window *window = data;
    struct side *side = event->start <= window->moment ? &window->before : &window->after;
    if (!is_worth_showing(event) ||
        (side->has_more &&
         (side->is_before ? event->start < side->farthest : event->start > side->farthest)))
        return;
    g_ptr_array_add(side->events, event_copy(event));
    if (side->events->len >= 2 * side->limit)
        trim(side);
}

static const char *kind_of(const struct event *event)
{
    if (event->has_failed)
        return "failed";
    if (event->type == EVENT_UNFINISHED)
        return "unfinished";
    if (event->type == EVENT_MESSAGE || event->type == EVENT_SCOPE)
        return "message";
    switch (event->type == EVENT_CALL ? event->call.function->class : CLASS_UNKNOWN) {
    case CLASS_LAUNCH:
    case CLASS_GRAPH_LAUNCH:
    case CLASS_COLLECTIVE:
        return "launch";
    case CLASS_COPY:
    case CLASS_ALLOCATION:
    case CLASS_FREE:
        return "memory";
    case CLASS_SYNC:
    case CLASS_POLL:
        return "wait";
    default:
        return "other";
    }
}

/* All work reaches its stream through the driver. */
static json_t *stream_of(const struct event *event)
{
    const struct call *call = &event->call;
    if (event->type != EVENT_CALL || call->function->library != CUDA_LIBRARY_DRIVER ||
        event->has_failed)
        return NULL;
    uint64_t stream =
        call_typed(call, "stream", class_is_gpu_work(call->function->class) ? 0 : UINT64_MAX);
    if (stream == UINT64_MAX)
        return NULL;
    return stream <= STREAM_PER_THREAD ? json_string("the default stream")
                                       : json_sprintf("stream %#" PRIx64, stream);
}

static json_t *label_of(const struct process *process, const struct event *event)
{
    if (event->type == EVENT_CALL && event->call.record.flags & CUDATRACE_CALL_BEGINS_SERIES)
        return json_string("TensorRT's kernels");
    uint64_t kernel = event->type == EVENT_CALL && event->call.function->class == CLASS_LAUNCH
                          ? call_typed(&event->call, "kernel", 0)
                          : 0;
    g_autofree char *name = kernel ? kernel_name(process, kernel, event->end) : NULL;
    g_autofree char *shorter = name ? name_without_parameters(name) : NULL;
    /* A bar has no room for namespaces. */
    g_autofree char *own = shorter ? text_match(shorter, "^(?:\\w+::)*(.*)") : NULL;
    return json_text(own ?: event->name);
}

static json_t *call_json(const struct process *process, const struct event *event, uint64_t moment)
{
    g_autoptr(GString) text = g_string_new(NULL);
    event_append(text, process, event);
    bool is_span = event->type != EVENT_SCOPE;
    return json_pack(
        "{s:f, s:f, s:I, s:I, s:o*, s:s, s:o, s:o}", "start",
        process_seconds(process, moment, event->start), "end",
        process_seconds(process, moment, is_span ? event_end(process, event) : event->start),
        "thread", (json_int_t)event->thread, "depth",
        (json_int_t)MIN(event->depth, CUDATRACE_MAX_DEPTH), "stream", stream_of(event), "kind",
        kind_of(event), "label", label_of(process, event), "text", json_text(text->str));
}

/* The call that a finding's time stands for, or -1 if it stands for none. */
static int find_focus(const struct process *process, const GPtrArray *events, uint64_t moment)
{
    int focus = -1;
    double nearest = CLOCK_TOLERANCE;
    for (guint i = 0; i < events->len; i++) {
        const struct event *event = events->pdata[i];
        double distance = MIN(fabs(process_seconds(process, moment, event->start)),
                              fabs(process_seconds(process, moment, event->end)));
        if ((event->has_failed || event->type == EVENT_UNFINISHED) && distance < nearest) {
            nearest = distance;
            focus = (int)i;
        }
    }
    return focus;
}

/* `finding` is NULL for the process's last calls. Returns NULL if there is nothing to show. */
static json_t *timeline_json(const struct process *process, const struct finding *finding)
{
    uint64_t moment = finding ? process_ticks_at(process, finding->first_time) : process->last_seen;
    g_autoptr(GPtrArray) events = LIST_OWNING(g_free);
    struct window window = {
        .moment = moment + process_ticks_in(process, CLOCK_TOLERANCE),
        .before = {.events = events, .limit = CALLS_BEFORE, .is_before = true},
        .after = {.events = LIST_OWNING(g_free), .limit = CALLS_AFTER},
    };
    events_visit(process, consider, &window, NULL);
    trim(&window.before);
    trim(&window.after);
    g_ptr_array_extend_and_steal(events, window.after.events);
    if (events->len == 0)
        return NULL;
    json_t *calls = json_array();
    FOR_EACH(const struct event *, event, events)
        json_array_append_new(calls, call_json(process, event, moment));
    g_autofree char *name = html_process_name(process);
    return json_pack("{s:o, s:i, s:b, s:b, s:b, s:o}", "name",
                     finding ? json_sprintf("Before %s, in %s", finding->rule->name, name)
                             : json_sprintf("The end of %s", name),
                     "focus", finding ? find_focus(process, events, moment) : -1, "has_earlier",
                     window.before.has_more, "has_later", window.after.has_more, "has_wrapped",
                     process->header.overwritten_chunks > 0, "calls", calls);
}

static json_t *list_timelines(const struct report *report)
{
    json_t *list = json_array();
    g_autoptr(GPtrArray) chosen = html_chosen_processes(report);
    for (guint i = 0; i < report->findings->len && json_array_size(list) < MAX_TIMELINES; i++) {
        const struct finding *finding = report->findings->pdata[i];
        json_t *timeline =
            finding->processes->len ? timeline_json(finding->processes->pdata[0], finding) : NULL;
        if (!timeline)
            continue;
        json_object_set_new(timeline, "finding", json_integer(i + 1));
        json_array_append_new(list, timeline);
    }
    for (guint i = 0; i < chosen->len && json_array_size(list) < MAX_TIMELINES; i++)
        json_array_append_new(list, timeline_json(chosen->pdata[i], NULL));
    return list;
}

void html_print_timelines(const struct report *report, FILE *output)
{
    json_auto_t *list = list_timelines(report);
    if (json_array_size(list) == 0)
        return;
    /* Only a '<' could end the element, and JSON has another way to write it. */
    g_autofree char *json = json_dumps(list, JSON_COMPACT | JSON_REAL_PRECISION(12));
    g_auto(GStrv) parts = g_strsplit(json, "<", -1);
    g_autofree char *data = g_strjoinv("\\u003c", parts);
    fprintf(output,
            "<script id=\"timelines\" type=\"application/json\">%s</script>\n"
            "<section id=\"timeline\" data-name=\"Timeline\">\n"
            "<h2>Timeline</h2>\n<noscript><p>The timeline needs JavaScript.</p></noscript>\n"
            "</section>\n",
            data);
}

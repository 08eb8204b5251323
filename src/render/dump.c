#include "render/dump.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "cuda/status.h"
#include "model/call_text.h"
#include "model/python_stack.h"
#include "model/scopes.h"
#include "support/text.h"

/* One line: a call, a load, or another record of fields. */
struct event {
    uint64_t ticks;
    uint32_t thread;
    uint32_t depth;
    size_t call_offset; /* in `calls` */
    size_t call_size;   /* 0 if it is no call from the ring */
    const struct occurrence *failure;
    const struct load *load;
    const struct field_list *record;
    const struct scope *scope; /* its beginning or its end */
};

struct dump {
    const struct process *process;
    const struct dump_filter *filter;
    const struct dump_style *style;
    FILE *output;
    GArray *events;
    GString *calls;
};

bool dump_filter_accepts(const struct dump_filter *filter, const char *name, bool has_failed)
{
    if (filter->only_failures && !has_failed)
        return false;
    bool matches = !filter->globs;
    for (char **glob = filter->globs; glob && *glob && !matches; glob++)
        matches = fnmatch(*glob, name, 0) == 0;
    return matches != filter->is_negated;
}

static void add_ring_call(const struct record *record, void *data)
{
    struct dump *dump = data;
    struct call call;
    if (record->kind != CUDATRACE_RECORD_CALL ||
        !call_init(&call, record, dump->process->functions) ||
        !dump_filter_accepts(dump->filter, call.function->name,
                             call.record.flags & CUDATRACE_CALL_FAILED))
        return;
    struct event event = {.ticks = call.record.start,
                          .thread = call.record.thread,
                          .depth = call.record.depth,
                          .call_offset = dump->calls->len,
                          .call_size = record->bytes.left};
    g_string_append_len(dump->calls, record->bytes.at, (gssize)record->bytes.left);
    g_array_append_val(dump->events, event);
}

/* These outlive the ring, and have the stacks. */
static void add_kept_failures(struct dump *dump, const GPtrArray *sites)
{
    FOR_EACH(const struct site *, site, sites) {
        FOR_EACH(const struct occurrence *, failure, site->failures) {
            const struct cudatrace_call *call = &failure->call.record;
            struct event event = {.ticks = call->start,
                                  .thread = call->thread,
                                  .depth = call->depth,
                                  .failure = failure};
            if (dump_filter_accepts(dump->filter, failure->call.function->name, true))
                g_array_append_val(dump->events, event);
        }
    }
}

static void add_scopes(struct dump *dump)
{
    FOR_EACH(const struct scope *, scope, dump->process->scopes) {
        uint32_t thread = (uint32_t)process_id(dump->process);
        const struct event ends[] = {
            {.ticks = scope->record.begin, .thread = thread, .scope = scope},
            {.ticks = scope->record.end, .thread = thread, .scope = scope}};
        if (!dump->filter->globs)
            g_array_append_vals(dump->events, ends, scope->record.end ? 2 : 1);
    }
}

static const char *load_function(const struct load *load)
{
    return field_bytes(load->request, "namespace") ? "dlmopen" : "dlopen";
}

static void add_other_events(struct dump *dump)
{
    FOR_EACH(const struct load *, load, dump->process->loads) {
        struct event event = {
            .ticks = load->request->ticks, .thread = load->request->thread, .load = load};
        if (dump_filter_accepts(dump->filter, load_function(load),
                                load_has_outcome(load, "failed")))
            g_array_append_val(dump->events, event);
    }
    if (dump->filter->globs)
        return;
    FOR_EACH(const struct field_list *, record, dump->process->records) {
        struct event event = {.ticks = field_number(record, "loaded", record->ticks),
                              .thread = record->thread,
                              .depth = (uint32_t)field_number(record, "depth", 0),
                              .record = record};
        if (record->kind == CUDATRACE_RECORD_LOG || record->kind == CUDATRACE_RECORD_NOTE ||
            (record->kind == CUDATRACE_RECORD_OBJECT && !dump->filter->only_failures))
            g_array_append_val(dump->events, event);
    }
}

/* A kept failure comes just before its copy in the ring. */
static int compare_events(const void *left, const void *right)
{
    const struct event *a = left;
    const struct event *b = right;
    if (a->ticks != b->ticks)
        return a->ticks < b->ticks ? -1 : 1;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    return (b->failure != NULL) - (a->failure != NULL);
}

static void append_call(const struct dump *dump, GString *line, const struct call *call)
{
    const struct cudatrace_call *record = &call->record;
    const char *name = status_find(call->function->library, record->result)->name;
    g_autofree char *failure = status_describe(call->function->library, record->result);
    call_append(line, dump->process, call);
    if (call->function->returns_status)
        g_string_append_printf(line, " = %s", record->result == 0 && name ? name : failure);
    if (record->flags & CUDATRACE_CALL_CAPTURED)
        g_string_append(line, " (captured)");
    if (record->flags & CUDATRACE_CALL_INJECTED)
        g_string_append(line, " (injected)");
    if (dump->style->shows_durations && !(record->flags & CUDATRACE_CALL_UNTIMED))
        g_string_append_printf(line, " <%.6f>",
                               process_seconds(dump->process, record->start, record->end));
}

static void append_load(GString *line, const struct load *load)
{
    static const struct {
        unsigned bit;
        const char *name;
    } flags[] = {{RTLD_LAZY, "LAZY"},         {RTLD_NOW, "NOW"},       {RTLD_NOLOAD, "NOLOAD"},
                 {RTLD_DEEPBIND, "DEEPBIND"}, {RTLD_GLOBAL, "GLOBAL"}, {RTLD_NODELETE, "NODELETE"}};
    g_autoptr(GString) mode = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        if (field_number(load->request, "mode", 0) & flags[i].bit)
            text_append_item(mode, "|", "RTLD_%s", flags[i].name);
    }
    const char *name = field_text(load->request, "name", NULL);
    g_string_append_printf(line, "%s(", load_function(load));
    if (field_bytes(load->request, "namespace"))
        g_string_append_printf(line, "%s, ", field_text(load->request, "namespace", ""));
    g_string_append_printf(line, name ? "\"%s\"" : "%s", name ? name : "NULL");
    g_string_append_printf(line, ", %s) = ", mode->len ? mode->str : "0");
    if (load_has_outcome(load, "loaded"))
        g_string_append(line, *field_text(load->result, "path", "")
                                  ? field_text(load->result, "path", "")
                                  : "loaded");
    else if (load->result)
        g_string_append_printf(line, "NULL (%s)", field_text(load->result, "error", "not loaded"));
    else
        g_string_append(line, "?");
}

static GString *begin_line(const struct dump *dump, uint64_t ticks, uint32_t thread, uint32_t depth)
{
    GString *line = g_string_new(NULL);
    double seconds = process_seconds(dump->process, dump->process->header.start_ticks, ticks);
    g_string_printf(line, "%11.6f %7" PRIu32 " %*s", MAX(seconds, 0), thread,
                    (int)MIN(depth, CUDATRACE_MAX_DEPTH) * 2, "");
    return line;
}

static void print_event(const struct dump *dump, const struct event *event)
{
    g_autoptr(GString) line = begin_line(dump, event->ticks, event->thread, event->depth);
    const struct field_list *stack = event->record;
    struct record record = {CUDATRACE_RECORD_CALL,
                            {dump->calls->str + event->call_offset, event->call_size}};
    struct call call;
    if (event->failure) {
        append_call(dump, line, &event->failure->call);
        stack = event->failure->details;
    } else if (event->load) {
        append_load(line, event->load);
        stack = event->load->result;
    } else if (event->scope) {
        g_string_append_printf(line, "--- %s %s ---",
                               event->ticks == event->scope->record.begin ? "begin" : "end",
                               event->scope->name);
    } else if (event->record && event->record->kind != CUDATRACE_RECORD_OBJECT) {
        g_string_append_printf(line, "--- %s: %s ---", field_text(event->record, "source", "note"),
                               field_text(event->record, "text", ""));
    } else if (event->record) {
        g_string_append_printf(line, "--- loaded %s ---", field_text(event->record, "path", "?"));
    } else if (call_init(&call, &record, dump->process->functions)) {
        append_call(dump, line, &call);
    }
    fprintf(dump->output, "%s\n", line->str);
    if (!dump->style->shows_stacks)
        return;
    g_autoptr(GPtrArray) frames = stack_frames(dump->process, stack);
    g_ptr_array_extend_and_steal(frames, python_frames(dump->process, stack));
    FOR_EACH(const struct frame *, frame, frames) {
        g_autofree char *text = frame_describe(frame);
        fprintf(dump->output, "%19s > %s\n", "", text);
    }
}

static void print_process(const struct dump *dump)
{
    const struct process *process = dump->process;
    g_autofree char *command = process_command(process);
    fprintf(dump->output, "+++ process %" PRIu64 " on %s: %s +++\n", process_id(process),
            field_text(process->identity, "host", "?"), command);
    if (process->header.overwritten_chunks)
        fprintf(dump->output,
                "+++ the ring has wrapped: of the earliest calls, only failures are left +++\n");
    if (process_has_lost_records(process))
        fprintf(dump->output, "+++ the trace is %s: records are missing +++\n",
                process->damage.is_truncated ? "truncated" : "incomplete");

    const struct event *previous = NULL;
    for (guint i = 0; i < dump->events->len; i++) {
        const struct event *event = &g_array_index(dump->events, struct event, i);
        bool is_copy = previous && previous->failure && event->call_size &&
                       event->ticks == previous->ticks && event->thread == previous->thread &&
                       event->depth == previous->depth;
        if (!is_copy)
            print_event(dump, event);
        previous = event;
    }
    FOR_EACH(const struct unfinished_call *, call, process->unfinished) {
        uint64_t start = call->start || !previous ? call->start : previous->ticks;
        g_autoptr(GString) line = begin_line(dump, start, call->thread, call->depth);
        if (dump_filter_accepts(dump->filter, call->function->name, false))
            fprintf(dump->output, "%s%s(...) <unfinished>\n", line->str, call->function->name);
    }
    g_autofree char *ending = process_describe_ending(process);
    fprintf(dump->output, "+++ %s +++\n", ending);
}

bool dump_events(const struct run *run, const struct dump_filter *filter,
                 const struct dump_style *style, FILE *output, GError **error)
{
    FOR_EACH(const struct process *, process, run->processes) {
        g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(struct event));
        g_autoptr(GString) calls = g_string_new(NULL);
        struct dump dump = {process, filter, style, output, events, calls};
        struct trace_damage damage;
        if (!trace_read_records(process->path, add_ring_call, &dump, &damage, error))
            return false;
        add_kept_failures(&dump, process->sites);
        add_kept_failures(&dump, process->injected_sites);
        add_scopes(&dump);
        add_other_events(&dump);
        g_array_sort(events, compare_events);
        print_process(&dump);
    }
    return true;
}

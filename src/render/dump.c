#include "render/dump.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "model/ending.h"
#include "render/event_text.h"

struct dump {
    const struct process *process;
    const struct dump_filter *filter;
    const struct dump_style *style;
    FILE *output;
    GPtrArray *events;
    GPtrArray *unfinished;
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

bool dump_filter_passes(const struct dump_filter *filter, const struct event *event)
{
    if (event->type == EVENT_CALL || event->type == EVENT_UNFINISHED || event->type == EVENT_LOAD)
        return dump_filter_accepts(filter, event->name, event->has_failed);
    /* Scopes and messages give a failure its setting. */
    return !filter->globs &&
           (!filter->only_failures || event->type == EVENT_SCOPE || event->type == EVENT_MESSAGE);
}

static void collect(const struct event *event, void *data)
{
    const struct dump *dump = data;
    if (event->type == EVENT_RANGE || event->type == EVENT_MEMORY ||
        !dump_filter_passes(dump->filter, event))
        return;
    g_ptr_array_add(event->type == EVENT_UNFINISHED ? dump->unfinished : dump->events,
                    event_copy(event));
    if (event->type == EVENT_SCOPE && event->end) {
        struct event *ending = event_copy(event);
        ending->start = event->end;
        g_ptr_array_add(dump->events, ending);
    }
}

static bool is_drivers_message_in_call(const struct event *event)
{
    return event->type == EVENT_MESSAGE && event->depth > 0 &&
           g_str_equal(message_source(event), "driver");
}

static bool is_in_unfinished_call(const struct dump *dump, const struct event *message)
{
    FOR_EACH(const struct unfinished_call *, call, dump->process->unfinished) {
        if (call->thread == message->thread && call->start && call->start <= message->start)
            return true;
    }
    return false;
}

/* The events must be sorted, and their calls all failures. The caller frees the set. */
static GHashTable *find_messages_outside_failures(const struct dump *dump)
{
    GHashTable *messages = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) last_to_end = g_hash_table_new(NULL, NULL); /* thread -> failed call */
    FOR_EACH(struct event *, event, dump->events) {
        void *thread = GUINT_TO_POINTER(event->thread);
        const struct event *failure = g_hash_table_lookup(last_to_end, thread);
        if (event->type == EVENT_CALL && (!failure || event->end > failure->end))
            g_hash_table_insert(last_to_end, thread, event);
        if (is_drivers_message_in_call(event) && !(failure && event->start <= failure->end) &&
            !is_in_unfinished_call(dump, event))
            g_hash_table_add(messages, event);
    }
    return messages;
}

/* The driver also logs the probes that fail inside a call that succeeds, as when cudaGetDevice asks
 * for a context. What it says about one call ends with "Returning ...", and goes or stays with that
 * line. Any other message stays, since it may be the only sign of a failure. */
static void drop_messages_of_successes(const struct dump *dump)
{
    g_autoptr(GHashTable) outside = find_messages_outside_failures(dump);
    g_autoptr(GHashTable) dropping = g_hash_table_new(NULL, NULL); /* threads */
    for (guint i = dump->events->len; i-- > 0;) {
        const struct event *event = dump->events->pdata[i];
        void *thread = GUINT_TO_POINTER(event->thread);
        if (!g_hash_table_contains(outside, event))
            g_hash_table_remove(dropping, thread);
        else if (g_str_has_prefix(event->name, "Returning "))
            g_hash_table_add(dropping, thread);
        if (g_hash_table_contains(dropping, thread))
            g_ptr_array_remove_index(dump->events, i);
    }
}

static void print_event(const struct dump *dump, const struct event *event)
{
    const struct process *process = dump->process;
    g_autoptr(GString) line = g_string_new(NULL);
    double seconds = process_seconds(process, process->header.start_ticks, event->start);
    g_string_printf(line, "%11.6f %7" PRIu32 " %*s", MAX(seconds, 0), event->thread,
                    (int)MIN(event->depth, CUDATRACE_MAX_DEPTH) * 2, "");
    event_append(line, process, event);
    if (dump->style->shows_durations && event->type == EVENT_CALL &&
        !(event->call.record.flags & CUDATRACE_CALL_UNTIMED))
        g_string_append_printf(line, " <%.6f>", process_seconds(process, event->start, event->end));
    fprintf(dump->output, "%s\n", line->str);
    if (!dump->style->shows_stacks)
        return;
    g_autoptr(GPtrArray) frames = event_stack(process, event);
    FOR_EACH(const char *, frame, frames)
        fprintf(dump->output, "%19s > %s\n", "", frame);
}

static void print_process(const struct dump *dump)
{
    const struct process *process = dump->process;
    g_autofree char *command = process_command(process);
    fprintf(dump->output, "+++ process %" PRIu64 " on %s: %s +++\n", process_id(process),
            field_text(process->identity, FIELD_host, "?"), command);
    if (process->header.overwritten_chunks)
        fprintf(dump->output, "+++ the ring has wrapped: the oldest successful calls were "
                              "overwritten, and failures were kept +++\n");
    if (process_has_lost_records(process))
        fprintf(dump->output, "+++ the trace is %s: records are missing +++\n",
                process->damage.is_truncated ? "truncated" : "incomplete");
    FOR_EACH(const struct event *, event, dump->events)
        print_event(dump, event);
    g_autofree char *ending = process_describe_ending(process);
    fprintf(dump->output, "+++ %s +++\n", ending);
}

bool dump_text(const struct run *run, const struct dump_filter *filter,
               const struct dump_style *style, FILE *output, GError **error)
{
    FOR_EACH(const struct process *, process, run->processes) {
        g_autoptr(GPtrArray) events = LIST_OWNING(g_free);
        g_autoptr(GPtrArray) unfinished = LIST_OWNING(g_free);
        struct dump dump = {process, filter, style, output, events, unfinished};
        if (!events_visit(process, collect, &dump, error))
            return false;
        g_ptr_array_sort(events, compare_events);
        if (filter->only_failures)
            drop_messages_of_successes(&dump);
        g_ptr_array_extend_and_steal(events, g_steal_pointer(&unfinished));
        print_process(&dump);
    }
    return true;
}

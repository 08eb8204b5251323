/* One JSON object a line: each process, and then its events. */
#include "model/ending.h"
#include "render/dump.h"
#include "render/event_json.h"
#include "support/text.h"

struct listing {
    const struct run *run;
    const struct process *process;
    const struct dump_filter *filter;
    FILE *output;
};

static void print_event(const struct event *event, void *data)
{
    const struct listing *listing = data;
    const struct process *process = listing->process;
    if (!dump_filter_passes(listing->filter, event))
        return;
    json_int_t start = run_nanoseconds(listing->run, process, event->start);
    json_int_t end = run_nanoseconds(listing->run, process, event_end(process, event));
    json_t *line =
        json_pack("{s:s, s:s, s:I, s:I, s:I, s:I}", "type", event_type_name(event->type), "name",
                  event->name, "pid", (json_int_t)process_id(process), "thread",
                  (json_int_t)event->thread, "time_ns", start, "duration_ns", end - start);
    json_object_update_new(line, event_details(process, event));
    print_json("", line, "\n", listing->output);
}

static json_t *process_line(const struct run *run, const struct process *process)
{
    g_autofree char *command = process_command(process);
    g_autofree char *started = text_time((double)process->header.start_unix_ns / 1e9);
    g_autofree char *ending = process_describe_ending(process);
    return json_pack("{s:s, s:s, s:I, s:s, s:o*, s:I, s:s?, s:s, s:b}", "type", "process", "name",
                     command, "pid", (json_int_t)process_id(process), "host",
                     field_text(process->identity, FIELD_host, ""), "rank",
                     process->rank >= 0 ? json_integer(process->rank) : NULL, "time_ns",
                     run_nanoseconds(run, process, process->header.start_ticks), "started", started,
                     "ending", ending, "complete",
                     !process->header.overwritten_chunks && !process_has_lost_records(process));
}

bool dump_jsonl(const struct run *run, const struct dump_filter *filter,
                const struct dump_style *style, FILE *output, GError **error)
{
    (void)style;
    FOR_EACH(const struct process *, process, run->processes) {
        print_json("", process_line(run, process), "\n", output);
        if (!events_visit(process, print_event, &(struct listing){run, process, filter, output},
                          error))
            return false;
    }
    return true;
}

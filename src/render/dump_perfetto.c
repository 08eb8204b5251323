/* The Trace Event format, which Perfetto and Chrome's viewer read. */
#include <inttypes.h>

#include "cuda/status.h"
#include "render/dump.h"
#include "render/event_json.h"

/* Above any id that Linux gives. */
#define ID_LIMIT (1 << 22)

/* Added to a process's id, these make up threads for what belongs to none. */
#define SCOPE_TRACK 10000000
#define FAILURE_TRACK 20000000

struct tracks {
    const struct run *run;
    const struct process *process;
    const struct dump_filter *filter;
    FILE *output;
    json_int_t pid;
    const char *separator; /* to put before the next entry */
};

static json_t *microseconds(json_int_t nanoseconds)
{
    return json_real((double)nanoseconds / 1000);
}

static void print_entry(struct tracks *tracks, json_int_t thread, json_t *entry)
{
    json_object_set_new(entry, "pid", json_integer(tracks->pid));
    json_object_set_new(entry, "tid", json_integer(thread));
    print_json(tracks->separator, entry, "", tracks->output);
    tracks->separator = ",\n";
}

static void print_name(struct tracks *tracks, json_int_t thread, const char *kind, const char *name)
{
    print_entry(tracks, thread,
                json_pack("{s:s, s:s, s:{s:s}}", "ph", "M", "name", kind, "args", "name", name));
}

static void print_memory(struct tracks *tracks, const struct event *event, json_int_t start)
{
    print_entry(tracks, tracks->pid,
                json_pack("{s:s, s:o, s:o, s:{s:I}}", "ph", "C", "name",
                          json_sprintf("GPU %" PRIu32 " memory", event->memory.device), "ts",
                          microseconds(start), "args", "bytes", (json_int_t)event->memory.held));
}

/* A slice of a few microseconds cannot be seen in a whole run, and a mark can. */
static void print_failure_mark(struct tracks *tracks, const struct event *event, json_int_t time)
{
    g_autofree char *status =
        event->type == EVENT_CALL
            ? status_describe(event->call.function->library, event->call.record.result)
            : g_strdup(field_text(event->fields, FIELD_error, ""));
    print_entry(tracks, tracks->pid + FAILURE_TRACK,
                json_pack("{s:s, s:s, s:o, s:o}", "ph", "i", "cat", "failure", "name",
                          json_sprintf("%s failed: %s", event->name, status), "ts",
                          microseconds(time)));
}

static void print_event(const struct event *event, void *data)
{
    struct tracks *tracks = data;
    const struct process *process = tracks->process;
    if (!dump_filter_passes(tracks->filter, event))
        return;
    json_int_t start = run_nanoseconds(tracks->run, process, event->start);
    json_int_t end = run_nanoseconds(tracks->run, process, event_end(process, event));
    if (event->type == EVENT_MEMORY) {
        print_memory(tracks, event, start);
        return;
    }
    /* Two launches may share their times, and a viewer nests by time alone. */
    if (event->type == EVENT_CALL && end - start > event->depth)
        end -= event->depth;
    print_entry(tracks, event->type == EVENT_SCOPE ? tracks->pid + SCOPE_TRACK : event->thread,
                json_pack("{s:s, s:s, s:s, s:o, s:o*, s:o}", "ph", end > start ? "X" : "i", "cat",
                          event_type_name(event->type), "name", event->name, "ts",
                          microseconds(start), "dur",
                          end > start ? microseconds(end - start) : NULL, "args",
                          event_details(process, event)));
    if (event->has_failed)
        print_failure_mark(tracks, event, end);
}

static void print_names(struct tracks *tracks)
{
    const struct process *process = tracks->process;
    g_autofree char *command = process_command(process);
    g_autofree char *rank = g_strdup_printf("rank %d: ", process->rank);
    g_autofree char *name = g_strconcat(process->rank >= 0 ? rank : "", command, NULL);
    print_name(tracks, tracks->pid, "process_name", name);
    if (process->scopes->len)
        print_name(tracks, tracks->pid + SCOPE_TRACK, "thread_name", "scopes");
    print_name(tracks, tracks->pid + FAILURE_TRACK, "thread_name", "failures");
}

bool dump_perfetto(const struct run *run, const struct dump_filter *filter,
                   const struct dump_style *style, FILE *output, GError **error)
{
    (void)style;
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    json_int_t spare = ID_LIMIT;
    bool is_read = true;
    struct tracks tracks = {.run = run, .filter = filter, .output = output, .separator = ""};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n", output);
    for (guint i = 0; is_read && i < run->processes->len; i++) {
        const struct process *process = run->processes->pdata[i];
        /* Other hosts, and exec, give one id to several. */
        uint64_t pid = process_id(process) % ID_LIMIT;
        tracks.process = process;
        tracks.pid = g_hash_table_add(taken, GSIZE_TO_POINTER(pid)) ? (json_int_t)pid : spare++;
        print_names(&tracks);
        is_read = events_visit(process, print_event, &tracks, error);
    }
    fputs("\n]}\n", output);
    return is_read;
}

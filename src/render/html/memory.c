/* A chart of the device memory that each process held over time. */
#include <inttypes.h>

#include "model/events.h"
#include "model/memory_growth.h"
#include "render/html/parts.h"
#include "support/text.h"

#define COLUMNS 800
#define HEIGHT 100

/* What happened in one column's share of the time. */
struct column {
    uint64_t most;
    uint64_t last;
    uint64_t last_ticks; /* 0 if nothing did */
};

struct chart {
    const struct process *process;
    const struct cudatrace_memory *memory;
    struct column columns[COLUMNS];
    bool has_changes;
};

static double seconds_at(const struct process *process, uint64_t ticks)
{
    return process_seconds(process, process->header.start_ticks, ticks);
}

static unsigned column_at(const struct process *process, uint64_t ticks)
{
    double whole = seconds_at(process, process->last_seen);
    double place = whole > 0 ? seconds_at(process, ticks) / whole * COLUMNS : 0;
    return (unsigned)CLAMP(place, 0, COLUMNS - 1);
}

static void add_change(const struct event *event, void *data)
{
    struct chart *chart = data;
    if (event->type != EVENT_MEMORY || event->memory.device != chart->memory->device)
        return;
    struct column *column = &chart->columns[column_at(chart->process, event->start)];
    column->most = MAX(column->most, event->memory.held);
    if (event->start >= column->last_ticks) {
        column->last_ticks = event->start;
        column->last = event->memory.held;
    }
    chart->has_changes = true;
}

static double height_of(const struct chart *chart, uint64_t bytes)
{
    return HEIGHT - HEIGHT * MIN((double)bytes / (double)MAX(chart->memory->peak, 1), 1);
}

/* Where the ring has wrapped, the changes before this column are not all known. */
static unsigned first_sure_column(const struct process *process)
{
    return process->header.overwritten_chunks
               ? column_at(process, process->header.overwritten_until ?: process->last_seen)
               : 0;
}

static void print_area(const struct chart *chart, FILE *output)
{
    unsigned first = first_sure_column(chart->process);
    if (first)
        fprintf(output, "<rect class=\"lost\" width=\"%u\" height=\"%d\"/>", first, HEIGHT);
    fprintf(output, "<path class=\"held\" d=\"M%u %d", first, HEIGHT);
    bool has_begun = false;
    for (unsigned x = first; x < COLUMNS; x++) {
        const struct column *column = &chart->columns[x];
        if (!column->last_ticks)
            continue;
        fprintf(output, "H%uV%.1fH%uV%.1f", x, height_of(chart, column->most), x + 1,
                height_of(chart, column->last));
        has_begun = true;
    }
    if (!has_begun)
        fprintf(output, "V%.1f", height_of(chart, chart->memory->held));
    fprintf(output, "H%dV%dZ\"/>", COLUMNS, HEIGHT);
}

static bool print_failures(const struct report *report, const struct process *process, FILE *output)
{
    bool has_any = false;
    FOR_EACH(const struct finding *, finding, report->findings) {
        if (finding->severity != SEVERITY_ERROR || !finding->processes->len ||
            finding->processes->pdata[0] != process)
            continue;
        html_print(output, "<path class=\"moment\" d=\"M%u.5 0V%d\"><title>%s</title></path>",
                   column_at(process, process_ticks_at(process, finding->first_time)), HEIGHT,
                   finding->title);
        has_any = true;
    }
    return has_any;
}

/* The finding that says this device's memory grew, or NULL. */
static const struct finding *find_growth(const struct report *report, const struct chart *chart)
{
    const struct memory_growth *growth = chart->process->growth;
    FOR_EACH(const struct finding *, finding, report->findings) {
        if (growth && growth->device == chart->memory->device &&
            *finding_text_fact(finding, "grew_at") &&
            finding->processes->pdata[0] == chart->process)
            return finding;
    }
    return NULL;
}

static void print_growth(const struct process *process, FILE *output)
{
    unsigned first = column_at(process, process->growth->since);
    fprintf(output, "<rect class=\"grew\" x=\"%u\" width=\"%u\" height=\"%d\"/>", first,
            column_at(process, process->growth->until) - first + 1, HEIGHT);
}

static void print_chart(const struct report *report, const struct chart *chart, FILE *output)
{
    g_autofree char *peak = text_bytes(chart->memory->peak);
    g_autofree char *length = text_duration(seconds_at(chart->process, chart->process->last_seen));
    html_print(output,
               "<p class=\"axis\"><span>%s</span></p><svg role=\"img\" aria-label=\"Memory over "
               "time\" viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">",
               peak, COLUMNS, HEIGHT);
    const struct finding *growth = find_growth(report, chart);
    if (growth)
        print_growth(chart->process, output);
    print_area(chart, output);
    bool has_failures = print_failures(report, chart->process, output);
    html_print(
        output, "</svg><p class=\"axis\"><span>0 s</span><span>%s%s</span><span>%s</span></p>\n",
        has_failures ? "A red line is an error. " : "",
        first_sure_column(chart->process) ? "The records of the grey part were overwritten." : "",
        length);
    if (!growth)
        return;
    g_autofree char *rate = text_bytes(chart->process->growth->bytes_per_step);
    html_print(output, "<p>In the shaded part it grew by %s a step, from %s.</p>\n", rate,
               finding_text_fact(growth, "grew_at"));
}

static void print_device(const struct report *report, const struct process *process,
                         const struct cudatrace_memory *memory, FILE *output)
{
    const struct field_list *device = process_device(process, memory->device);
    g_autofree char *name = html_process_name(process);
    g_autofree char *peak = text_bytes(memory->peak);
    g_autofree char *held = text_bytes(memory->held);
    g_autofree char *total = text_bytes(field_number(device, FIELD_memory, 0));
    html_print(output,
               "<figure class=\"card\"><figcaption><b>GPU %" PRIu32
               "</b>, %s: at most %s%s%s, and %s at the end</figcaption>\n",
               memory->device, name, peak, device ? " of " : "", device ? total : "", held);
    g_autofree struct chart *chart = g_new0(struct chart, 1);
    chart->process = process;
    chart->memory = memory;
    events_visit(process, add_change, chart, NULL);
    if (chart->has_changes || process->header.overwritten_chunks)
        print_chart(report, chart, output);
    else
        fputs("<p class=\"quiet\">There is no chart: the cudatrace that recorded this did not keep "
              "the times.</p>\n",
              output);
    fputs("</figure>\n", output);
}

void html_print_memory(const struct report *report, FILE *output)
{
    g_autoptr(GPtrArray) chosen = html_chosen_processes(report);
    bool has_begun = false;
    FOR_EACH(const struct process *, process, chosen) {
        FOR_EACH(const struct cudatrace_memory *, memory, process->memory) {
            if (!has_begun)
                fputs("<section id=\"memory\" data-name=\"Memory\">\n<h2>Device memory</h2>\n"
                      "<p class=\"quiet\">What the process took from the driver, a framework's "
                      "cache included.</p>\n",
                      output);
            has_begun = true;
            print_device(report, process, memory, output);
        }
    }
    fputs(has_begun ? "</section>\n" : "", output);
}

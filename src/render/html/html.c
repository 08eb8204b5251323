#include "render/html/html.h"

#include <inttypes.h>

#include "model/ranks.h"

#define MAX_CHOSEN_PROCESSES 8

void html_print(FILE *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    fputs(markup, output);
}

void html_print_row(const char *label, const char *text, void *output)
{
    html_print(output, "<div><dt>%s</dt><dd>%s</dd></div>\n", label, text);
}

char *html_process_name(const struct process *process)
{
    if (process->rank >= 0)
        return rank_describe(process);
    return g_strdup_printf("%s[%" PRIu64 "]", process_title(process), process_id(process));
}

static void choose_from(const GPtrArray *processes, GPtrArray *chosen)
{
    FOR_EACH(struct process *, process, processes) {
        if (chosen->len < MAX_CHOSEN_PROCESSES && process_touched_cuda(process) &&
            !g_ptr_array_find(chosen, process, NULL))
            g_ptr_array_add(chosen, process);
    }
}

GPtrArray *html_chosen_processes(const struct report *report)
{
    GPtrArray *chosen = g_ptr_array_new();
    FOR_EACH(const struct finding *, finding, report->findings)
        choose_from(finding->processes, chosen);
    g_autoptr(GPtrArray) callers = g_ptr_array_new();
    FOR_EACH(struct process *, process, report->run->processes) {
        if (process_call_count(process, NULL))
            g_ptr_array_add(callers, process);
    }
    choose_from(callers, chosen);
    return chosen;
}

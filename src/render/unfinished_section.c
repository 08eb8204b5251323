#include "render/unfinished_section.h"

#include <inttypes.h>

#include "model/unfinished.h"
#include "render/sections.h"
#include "support/text.h"

#define MAX_LINES 16

static void print_call(struct section *section, const struct process *process,
                       const struct unfinished_call *call)
{
    const struct unfinished_call *innermost = unfinished_innermost(process, call);
    g_autofree char *duration = text_duration(unfinished_seconds(process, call));
    g_autoptr(GString) text = g_string_new(NULL);
    if (process->rank >= 0)
        g_string_printf(text, "rank %d, ", process->rank);
    g_string_append_printf(text, "%s[%" PRIu64 "] thread %" PRIu32 ": %s", process_title(process),
                           process_id(process), call->thread, call->function->name);
    if (innermost != call)
        g_string_append_printf(text, " > %s", innermost->function->name);
    if (call->start && (process->is_end_known || unfinished_seconds(process, call) >= 1))
        g_string_append_printf(text, ", for %s%s", process->is_end_known ? "" : "at least ",
                               duration);
    section_print(section, "  %s", text->str);
}

void section_add_unfinished(struct section *section, const struct run *run)
{
    json_t *list = json_array();
    FOR_EACH(const struct process *, process, run->processes) {
        FOR_EACH(const struct unfinished_call *, call, process->unfinished) {
            if (call->depth > 0 || process->header.ending == CUDATRACE_ENDING_EXIT ||
                process->was_replaced)
                continue;
            if (json_array_size(list) == 0)
                section_print(section, "Unfinished calls:");
            if (json_array_size(list) < MAX_LINES)
                print_call(section, process, call);
            json_array_append_new(
                list,
                json_pack("{s:I, s:i, s:s, s:s, s:f, s:b}", "pid", (json_int_t)process_id(process),
                          "thread", (int)call->thread, "function", call->function->name,
                          "innermost", unfinished_innermost(process, call)->function->name,
                          "seconds", unfinished_seconds(process, call), "exact",
                          process->is_end_known && call->start));
        }
    }
    if (json_array_size(list) > MAX_LINES)
        section_print(section, "  and %zu more", json_array_size(list) - MAX_LINES);
    json_object_set_new(section->json, "unfinished", list);
}
